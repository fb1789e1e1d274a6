#include "cli/manual/settings.hpp"

#include <fmt/core.h>

#include "cli/output/terminal.hpp"
#include "policies/config/options.hpp"
#include "policies/config/spelling.hpp"

namespace zeshim::cli::manual {
namespace {

using config::Option;
using config::Scope;
using config::Type;

std::string values_in_words(const Option& option) {
    switch (option.type) {
        case Type::flag:
            return "true, false";
        case Type::number:
            return fmt::format("{} to {}", option.min, option.max);
        case Type::fraction:
            return "0.0 to 1.0";
        case Type::path:
            return "a path";
        case Type::register_size:
            return "a multiple of 32 up to 512";
        case Type::register_sizes:
            return "a list of multiples of 32, from 32 to 512";
        case Type::build_options:
            return "a list of compiler options";
        case Type::choice:
            break;
    }
    Words choices;
    for (const std::string_view choice : option.choices)
        choices.push_back(config::choice_as_toml(choice));
    return joined(choices, ", ");
}

// As a rule's `match` spells it.
std::string scope_name(Scope scope) {
    switch (scope) {
        case Scope::process:
            return "app";
        case Scope::driver:
            return "driver";
        case Scope::module:
            return "module";
        case Scope::kernel:
            break;
    }
    return "kernel";
}

Argument value_argument(const Option& option) {
    if (option.type == Type::path) return {.completion = Completion::files};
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
                            .scope = scope_name(option.scope),
                            .value = value_argument(option)});
    }
    return settings;
}

}  // namespace zeshim::cli::manual
