#include "policies/config/config.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <system_error>

#include "base/file.hpp"
#include "policies/config/environment.hpp"
#include "policies/config/parse.hpp"
#include "policies/config/spelling.hpp"

namespace zeshim {

using config::Assignment;
using config::Block;
using config::Condition;

struct Config::Layers {
    std::vector<Block> blocks;  // in the order in which they apply
};

namespace {

std::string if_present(std::string path) {
    return ::access(path.c_str(), F_OK) == 0 ? std::move(path) : std::string();
}

// Runs `step`, and reports a file that cannot be read like any other mistake.
auto reporting_files(const auto& step) {
    try {
        return step();
    } catch (const std::system_error& error) {
        throw ConfigError(config::one_line(error.what()));
    } catch (const FormatError& error) {
        throw ConfigError(config::one_line(error.what()));
    }
}

std::vector<Block> read_layer(const std::string& path) {
    return reporting_files([&] {
        const std::string absolute = absolute_path(path);
        return config::parse_file(as_text(read_file(absolute, max_config_bytes)), absolute);
    });
}

Assignment read_assignment(const std::string& line) {
    return reporting_files([&] { return config::parse_assignment(line); });
}

Explanation::Setting shown(const Assignment& assignment) {
    return {std::string(assignment.option->key), assignment.option->to_toml(assignment.value),
            assignment.origin};
}

Explanation::Rule shown(const Block& rule, const Condition* unmet) {
    Explanation::Rule result{rule.origin, {}, {}, {}};
    for (const Condition& condition : rule.conditions) {
        result.match +=
            fmt::format("{}{} = {}", result.match.empty() ? "" : ", ", name_of(condition.aspect),
                        condition.patterns.size() == 1 ? toml_string(condition.patterns[0])
                                                       : config::to_toml(condition.patterns));
    }
    if (unmet != nullptr) result.unmet = name_of(unmet->aspect);
    for (const Assignment& each : rule.assignments) result.settings.push_back(shown(each));
    return result;
}

void mark_void(std::vector<Explanation::Rule>& earlier_rules, const Assignment& plain) {
    for (Explanation::Rule& rule : earlier_rules) {
        for (Explanation::Setting& setting : rule.settings) {
            if (setting.key == plain.option->key) setting.void_since = plain.origin;
        }
    }
}

bool is_rule(const Block& block) { return !block.conditions.empty(); }

bool is_kernel_rule(const Block& block) {
    return is_rule(block) && block.conditions.back().aspect == config::Aspect::kernel;
}

bool acts_on_module(const Assignment& assignment) {
    return assignment.option->scope == config::Scope::module;
}

bool edits_module(const Assignment& assignment) {
    return acts_on_module(assignment) && !assignment.option->key.starts_with("dump.");
}

}  // namespace

ConfigSources ConfigSources::from_environment() {
    ConfigSources sources;
    sources.site_file = environment::site_config();
    if (!environment::variable("ZESHIM_SITE_CONFIG")) {
        sources.site_file = if_present(sources.site_file);
    }
    sources.user_file = if_present(environment::user_config());
    sources.file = environment::variable("ZESHIM_CONFIG").value_or("");
    sources.assignments = config::lines_of(environment::variable("ZESHIM_SET").value_or(""));
    return sources;
}

std::string ConfigSources::assignments_variable() const {
    std::string lines;
    for (const std::string& line : assignments) {
        const Explanation::Setting setting = shown(read_assignment(line));
        lines += fmt::format("{}{}={}", lines.empty() ? "" : "\n", setting.key, setting.value);
    }
    return lines;
}

Config::Config() : Config(Layers{}) {}

Config::Config(Layers layers) : layers_(std::make_shared<const Layers>(std::move(layers))) {}

Config Config::from_environment() { return load(ConfigSources::from_environment()); }

Config Config::load(const ConfigSources& sources) {
    Layers layers;
    for (const std::string* path : {&sources.site_file, &sources.user_file, &sources.file}) {
        if (path->empty()) continue;
        std::vector<Block> blocks = read_layer(*path);
        std::move(blocks.begin(), blocks.end(), std::back_inserter(layers.blocks));
    }
    Block& last = layers.blocks.emplace_back();
    for (const std::string& line : sources.assignments) {
        last.assignments.push_back(read_assignment(line));
    }
    return Config(std::move(layers));
}

Config Config::parse(std::string_view content, const std::string& path) {
    return Config(Layers{reporting_files([&] { return config::parse_file(content, path); })});
}

Config Config::all_off() {
    ConfigSources sources;
    sources.assignments = {"mode=observe", "large_grf.enabled=false", "launch_fallback.mode=off",
                           "cache.enabled=false"};
    return load(sources);
}

Resolution Config::resolve(const Subject& subject) const {
    Resolution resolution;
    config::Matcher matcher(subject);
    for (const Block& block : layers_->blocks) {
        if (matcher.first_unmet(block.conditions) != nullptr) continue;
        if (is_rule(block)) resolution.rules.push_back(block.origin);
        for (const Assignment& assignment : block.assignments) {
            assignment.option->set(resolution.settings, assignment.value);
            resolution.edited_by_kernel_rule |= is_kernel_rule(block) && edits_module(assignment);
        }
    }
    return resolution;
}

Explanation Config::explain(const Subject& subject) const {
    Explanation explanation;
    const auto options = config::options();
    for (const config::Option& option : options) {
        explanation.settings.push_back(
            shown({&option, option.get({}), std::string(default_origin)}));
    }
    config::Matcher matcher(subject);
    for (const Block& block : layers_->blocks) {
        const Condition* const unmet = matcher.first_unmet(block.conditions);
        if (is_rule(block)) explanation.rules.push_back(shown(block, unmet));
        if (unmet != nullptr) continue;
        for (const Assignment& assignment : block.assignments) {
            if (!is_rule(block)) mark_void(explanation.rules, assignment);
            const auto index = static_cast<std::size_t>(assignment.option - options.data());
            explanation.settings[index] = shown(assignment);
        }
    }
    return explanation;
}

std::vector<std::string> Config::rule_origins() const {
    std::vector<std::string> origins;
    for (const Block& block : layers_->blocks) {
        if (is_rule(block)) origins.push_back(block.origin);
    }
    return origins;
}

std::vector<Config::Replacement> Config::replacement_files() const {
    std::vector<Replacement> files;
    for (const Block& block : layers_->blocks) {
        for (const Assignment& assignment : block.assignments) {
            if (assignment.option->key != "replace.spirv") continue;
            const auto& path = std::get<std::string>(assignment.value);
            if (!path.empty()) files.push_back({path, assignment.origin});
        }
    }
    return files;
}

bool Config::module_options_need_kernel_names() const {
    const auto sets_module_option = [](const Block& block) {
        return std::ranges::any_of(block.assignments, acts_on_module);
    };
    return std::ranges::any_of(layers_->blocks, is_kernel_rule) &&
           std::ranges::any_of(layers_->blocks, sets_module_option);
}

bool Config::has_module_rules() const {
    return std::ranges::any_of(layers_->blocks, [](const Block& block) {
        return std::ranges::count(block.conditions, config::Aspect::module,
                                  &config::Condition::aspect) != 0;
    });
}

bool Config::may_change(std::string_view key) const {
    const config::Option* const option = config::find_option(key);
    bool possible = false;
    for (const Block& block : layers_->blocks) {
        for (const Assignment& assignment : block.assignments) {
            if (assignment.option != option) continue;
            possible = assignment.value != option->get({}) || (possible && is_rule(block));
        }
    }
    return possible;
}

}  // namespace zeshim
