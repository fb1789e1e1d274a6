#include "cli/commands/config.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "cli/command.hpp"
#include "cli/output/terminal.hpp"
#include "policies/device.hpp"

namespace zeshim::cli {
namespace {

bool check(const std::string& label, const ConfigSources& sources) {
    try {
        const Config config = Config::load(sources);
        require_replacements(config);
        const std::size_t rules = config.rule_origins().size();
        print(fmt::format("{}: valid{}\n", printable(label),
                          rules == 0 ? "" : ", " + counted(rules, "rule")));
        return true;
    } catch (const ConfigError& error) {
        say(error.what());
        return false;
    }
}

std::string assignment(const Explanation::Setting& setting) {
    return setting.key + " = " + setting.value;
}

std::string match_text(const Explanation::Rule& rule, const ConfigExplainOptions& options) {
    if (rule.unmet.empty()) return "matches";
    const bool not_given = (rule.unmet == "app" && options.app.empty()) ||
                           (rule.unmet == "device" && options.device.empty()) ||
                           (rule.unmet == "driver" && options.driver.empty()) ||
                           (rule.unmet == "module" && options.module.empty());
    return not_given ? "needs --" + rule.unmet : "other " + rule.unmet;
}

std::string explained_rules(const Explanation& explanation, const ConfigExplainOptions& options) {
    if (explanation.rules.empty()) return "There are no rules.\n";
    Table table({{"RULE"}, {"RESULT"}, {"MATCH"}});
    for (const Explanation::Rule& rule : explanation.rules) {
        table.add({rule.origin, match_text(rule, options), rule.match});
    }
    return table.render();
}

// What a matching rule set for this key in vain.
std::string overridden(const Explanation& explanation, const Explanation::Setting& effective) {
    std::vector<std::string> origins;
    for (const Explanation::Rule& rule : explanation.rules) {
        for (const Explanation::Setting& setting : rule.settings) {
            if (rule.unmet.empty() && setting.key == effective.key &&
                setting.origin != effective.origin) {
                origins.push_back(setting.origin);
            }
        }
    }
    return joined(origins, ", ");
}

std::string explained_settings(const Explanation& explanation) {
    Table table({{"SETTING"}, {"FROM"}, {"OVERRIDES"}});
    bool any = false;
    for (const Explanation::Setting& setting : explanation.settings) {
        if (setting.origin == default_origin) continue;
        table.add({assignment(setting), setting.origin, overridden(explanation, setting)});
        any = true;
    }
    return any ? table.render() + "All other keys are at their defaults.\n"
               : "All keys are at their defaults.\n";
}

}  // namespace

void require_replacements(const Config& config) {
    for (const auto& [path, origin] : config.replacement_files()) {
        if (::access(path.c_str(), R_OK) == 0) continue;
        throw ConfigError(fmt::format("{}: replace.spirv: cannot read {}", origin, path));
    }
}

int run_config_check(const ConfigCheckOptions& options) {
    std::vector<std::string> files = options.files;
    ConfigSources in_force;
    if (files.empty()) {
        in_force = ConfigSources::from_environment();
        files = {in_force.site_file, in_force.user_file, in_force.file};
        std::erase(files, "");
    }
    bool valid = true;
    for (const std::string& file : files) {
        if (file.empty()) throw CommandError("a file's name is empty");
        valid = check(file, {.file = file}) && valid;
    }
    if (!in_force.assignments.empty()) {
        valid = check("ZESHIM_SET", {.assignments = in_force.assignments}) && valid;
    } else if (files.empty()) {
        print("There is no configuration file; the defaults apply.\n");
    }
    return valid ? exit_success : exit_error;
}

std::string config_as_toml(const Config& config) {
    const Explanation explanation = config.explain({});
    std::string output;
    for (const Explanation::Setting& setting : explanation.settings) {
        output += fmt::format("{:<40} # {}\n", assignment(setting), printable(setting.origin));
    }
    for (const Explanation::Rule& rule : explanation.rules) {
        output += fmt::format("\n{:<40} # {}\nmatch = {{ {} }}\n", "[[rule]]",
                              printable(rule.origin), rule.match);
        for (const Explanation::Setting& setting : rule.settings) {
            output += setting.void_since.empty()
                          ? assignment(setting) + '\n'
                          : fmt::format("# {:<38} # overridden by {}\n", assignment(setting),
                                        printable(setting.void_since));
        }
    }
    return output;
}

int run_config_show(const ConfigShowOptions& options) {
    print(config_as_toml(Config::load(sources_for(options.config))));
    return exit_success;
}

int run_config_explain(const ConfigExplainOptions& options) {
    DeviceInfo device = device_called(options.device);
    device.driver_version = options.driver;
    if (options.device.find(' ') != std::string::npos) {
        say("a name does not tell the family or the PCI id, so rules on those seem not to match");
    }
    const Subject subject{
        options.app, &device, config::lowered(options.module), {&options.kernel, 1}};
    const Explanation explanation = Config::load(sources_for(options.config)).explain(subject);
    print(explained_rules(explanation, options) + '\n' + explained_settings(explanation));
    return exit_success;
}

}  // namespace zeshim::cli
