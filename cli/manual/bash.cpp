#include <fmt/core.h>

#include "cli/manual/escape.hpp"
#include "cli/manual/writers.hpp"

namespace zeshim::cli::manual {
namespace {

std::string bash_case(const std::string& subject, const std::string& assignments) {
    return fmt::format("    {}) {} ;;\n", shell_word(subject), assignments);
}

std::string bash_offer(std::string_view kind, const Words& words) {
    return fmt::format("kind={} words=({})", kind, shell_words(words));
}

std::string bash_value(const Argument& argument) {
    switch (argument.completion) {
        case Completion::choices:
        case Completion::suggestions:
            return bash_offer(argument.is_comma_list ? "list" : "words", argument.words);
        case Completion::files:
            return "kind=files";
        case Completion::folders:
            return "kind=folders";
        case Completion::settings:
            return "kind=settings";
        case Completion::nothing:
            break;
    }
    return "kind=nothing";
}

std::string bash_operand(const Command& command) {
    if (command.takes_program) return "kind=program";
    if (!command.positionals.empty()) return bash_value(command.positionals.front());
    Words names;
    for (const Command& inner : command.commands) names.push_back(inner.name);
    return names.empty() ? bash_value({}) : bash_offer("commands", names);
}

}  // namespace

Parts bash_parts(const Command& top, const SettingList& settings) {
    std::string cases;
    for (const Command* command : all_commands(top)) {
        cases += bash_case("after " + command->path, bash_operand(*command));
        Words long_names;
        for (const Argument& flag : command->flags) {
            long_names.push_back(flag.names.back());
            if (flag.value_name.empty()) continue;
            for (const std::string& name : flag.names) {
                cases +=
                    bash_case(fmt::format("value {} {}", command->path, name), bash_value(flag));
            }
        }
        cases += bash_case("flags " + command->path, bash_offer("words", long_names));
    }
    Words keys;
    for (const Setting& setting : settings) {
        keys.push_back(setting.key + '=');
        cases += bash_case("setting " + setting.key, bash_value(setting.value));
    }
    cases += bash_case("keys", bash_offer("words", keys));
    return {{"cases", cases}};
}

}  // namespace zeshim::cli::manual
