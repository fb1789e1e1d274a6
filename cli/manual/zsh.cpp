#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cli/manual/escape.hpp"
#include "cli/manual/writers.hpp"
#include "policies/config/spelling.hpp"

namespace zeshim::cli::manual {
namespace {

// zsh's descriptions start in lower case, but a name such as SPIR-V stays.
std::string uncapitalised(std::string sentence) {
    if (sentence.size() > 1 && std::isupper(static_cast<unsigned char>(sentence[1])) == 0) {
        sentence.replace(0, 1, config::lowered(sentence.substr(0, 1)));
    }
    return sentence;
}

// An element of an array for _describe.
std::string described_word(const std::string& word, const std::string& description) {
    return shell_word(backslashed(word, R"(\:)") + ':' +
                      backslashed(uncapitalised(description), R"(\)"));
}

std::string zsh_function_name(const Command& command) {
    std::string name = '_' + command.path;
    std::ranges::replace(name, ' ', '_');
    return name;
}

// The code that completes a value. Empty if nothing does.
std::string zsh_action(const Argument& argument) {
    switch (argument.completion) {
        case Completion::choices:
        case Completion::suggestions:
            return fmt::format("{}compadd - {}", argument.is_comma_list ? "_sequence " : "",
                               shell_words(argument.words));
        case Completion::files:
            if (argument.file_glob.empty()) return "_files";
            return "_files -g " + shell_word(argument.file_glob + "(-.)");
        case Completion::folders:
            return "_files -/";
        case Completion::settings:
            return "_zeshim_setting";
        case Completion::nothing:
            break;
    }
    return "";
}

std::string value_spec(const Argument& argument) {
    const std::string action = zsh_action(argument);
    return fmt::format(":{}:{}", backslashed(config::lowered(argument.value_name), ":"),
                       action.empty() ? " " : backslashed(action, ":"));
}

std::string flag_spec(const Argument& flag, const std::string& name) {
    std::string spec;
    if (flag.ends_parsing) {
        spec = "(- : *)";
    } else if (flag.is_repeatable) {
        spec = "*";
    } else if (flag.names.size() > 1) {
        spec = fmt::format("({})", joined(flag.names, " "));
    }
    spec += name;
    const bool takes_value = !flag.value_name.empty();
    if (takes_value) spec += name.starts_with("--") ? '=' : '+';
    spec += fmt::format("[{}]", backslashed(uncapitalised(flag.description), R"(\[]:)"));
    return takes_value ? spec + value_spec(flag) : spec;
}

// For _arguments, one a line.
std::string argument_specs(const Command& command) {
    Words specs;
    for (const Argument& flag : command.flags) {
        for (const std::string& name : flag.names) specs.push_back(flag_spec(flag, name));
    }
    for (const Argument& positional : command.positionals) {
        specs.push_back((positional.is_repeatable ? "*" : "") + value_spec(positional));
    }
    if (command.takes_program) {
        specs.insert(specs.end(), {"(-)1:program:_command_names -e", "*::argument:_normal"});
    }
    if (!command.commands.empty()) {
        specs.insert(specs.end(),
                     {"1:command:{_describe command choices}", "*::argument:->arguments"});
    }
    std::string lines;
    for (const std::string& spec : specs) lines += " \\\n    " + shell_word(spec);
    return lines;
}

std::string zsh_function_body(const Command& command) {
    if (command.commands.empty()) {
        return fmt::format("  _arguments{}{}\n", command.takes_program ? " -S" : "",
                           argument_specs(command));
    }
    std::string choices;
    std::string cases;
    for (const Command& inner : command.commands) {
        choices += "\n    " + described_word(inner.name, inner.description);
        cases += fmt::format("    {}) {} ;;\n", shell_word(inner.name), zsh_function_name(inner));
    }
    return fmt::format(R"(  local curcontext=$curcontext state line
  local -a choices=({})
  _arguments -C{} && return
  [[ $state == arguments ]] || return
  case $line[1] in
{}  esac
)",
                       choices, argument_specs(command), cases);
}

}  // namespace

Parts zsh_parts(const Command& top, const SettingList& settings) {
    Parts parts{{"values", ""}};
    for (const Command* command : all_commands(top)) {
        parts["commands"] += fmt::format("{}() {{\n{}}}\n\n", zsh_function_name(*command),
                                         zsh_function_body(*command));
    }
    for (const Setting& setting : settings) {
        parts["keys"] += fmt::format("    {}\n", described_word(setting.key, setting.description));
        const std::string action = zsh_action(setting.value);
        if (action.empty()) continue;
        parts["values"] += fmt::format("    {}) {} ;;\n", shell_word(setting.key), action);
    }
    return parts;
}

}  // namespace zeshim::cli::manual
