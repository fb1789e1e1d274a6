#include "cli/manual/settings.hpp"

#include <fmt/core.h>

#include <map>

#include "base/text.hpp"
#include "policies/config/options.hpp"

namespace zeshim::cli::manual {
namespace {

using config::Option;
using config::Type;

std::string values_in_words(const Option& option) {
    const std::map<Type, std::string> words{
        {Type::flag, "true, false"},
        {Type::number, fmt::format("{} to {}", option.min, option.max)},
        {Type::fraction, "0.0 to 1.0"},
        {Type::path, "a path"},
        {Type::paths, "a list of paths"},
        {Type::recipe, "a recipe"},
        {Type::register_size, "a multiple of 32 up to 512"},
        {Type::register_sizes, "a list of multiples of 32, from 32 to 512"},
        {Type::build_options, "a list of compiler options"}};
    if (option.type != Type::choice) return words.at(option.type);
    Words choices;
    for (const std::string_view choice : option.choices)
        choices.push_back(config::choice_as_toml(choice));
    return joined(choices, ", ");
}

// In the order of Scope, and as a rule's `match` spells them.
constexpr std::array scope_names{"app", "driver", "module", "kernel"};

Argument value_argument(const Option& option) {
    if (option.type == Type::path || option.type == Type::paths)
        return {.completion = Completion::files};
    Words words(option.choices.begin(), option.choices.end());
    if (option.type == Type::flag) words = {"true", "false"};
    if (words.empty()) return {};
    return {.completion = Completion::choices, .words = words};
}

}  // namespace

SettingList declared_settings() {
    SettingList settings;
    for (const Option& option : config::options()) {
        settings.push_back({.key = std::string(option.key),
                            .description = std::string(option.description),
                            .default_value = option.to_toml(option.get({})),
                            .values = values_in_words(option),
                            .scope = scope_names.at(static_cast<std::size_t>(option.scope)),
                            .value = value_argument(option)});
    }
    return settings;
}

}  // namespace zeshim::cli::manual
