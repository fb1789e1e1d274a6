#include <fmt/core.h>

#include <algorithm>

#include "cli/manual/escape.hpp"
#include "cli/manual/writers.hpp"

namespace zeshim::cli::manual {
namespace {

std::string bold(std::string_view plain) { return fmt::format(R"(\fB{}\fR)", roff_text(plain)); }
std::string italic(std::string_view plain) { return fmt::format(R"(\fI{}\fR)", roff_text(plain)); }

std::string bold_list(const Words& plain, std::string_view separator) {
    Words words;
    for (const std::string& word : plain) words.push_back(bold(word));
    return joined(words, separator);
}

std::string shown_value(const Argument& argument) {
    if (argument.completion == Completion::choices) return bold_list(argument.words, "|");
    return italic(argument.value_name);
}

std::string usage_line(const Command& command) {
    std::string line = bold(command.path);
    if (!std::ranges::all_of(command.flags, &Argument::ends_parsing)) {
        line += fmt::format(" [{}]...", italic("OPTION"));
    }
    // An optional argument can be given only with those before it, so the brackets nest.
    std::string closing;
    for (const Argument& positional : command.positionals) {
        line += (positional.is_required ? " " : " [") + shown_value(positional);
        closing.insert(0, fmt::format("{}{}", positional.is_required ? "" : "]",
                                      positional.is_repeatable ? "..." : ""));
    }
    line += closing;
    if (command.takes_program) {
        line += fmt::format(" {} {} [{}]...", bold("--"), italic("APP"), italic("ARGUMENT"));
    }
    return line + '\n';
}

std::string man_entry(const std::string& tag, const Words& sentences) {
    std::string entry = fmt::format(".TP\n{}\n", tag);
    for (const std::string& sentence : sentences) entry += roff_text(sentence) + ".\n";
    return entry;
}

std::string argument_entry(const Argument& argument) {
    const bool is_flag = !argument.names.empty();
    std::string tag = bold_list(argument.names, ", ");
    if (!argument.value_name.empty()) tag += (is_flag ? " " : "") + shown_value(argument);
    Words sentences = argument.remarks;
    sentences.insert(sentences.begin(), argument.description);
    if (argument.is_comma_list) sentences.emplace_back("Takes a list with commas");
    if (is_flag && argument.is_repeatable) sentences.emplace_back("Repeatable");
    return man_entry(tag, sentences);
}

}  // namespace

Parts man_page_parts(const Command& top, const SettingList& settings) {
    Parts parts;
    for (const Command* command : all_commands(top)) {
        if (command->commands.empty()) parts["synopsis"] += usage_line(*command);
        std::string& entries = parts["arguments " + command->path];
        for (const Argument& argument : command->positionals) entries += argument_entry(argument);
        for (const Argument& flag : command->flags) {
            // Every command has --help, and once is enough.
            if (!flag.ends_parsing || command == &top) entries += argument_entry(flag);
        }
    }
    for (const Setting& setting : settings) {
        parts["settings"] += man_entry(
            fmt::format("{} = {}", bold(setting.key), roff_text(setting.default_value)),
            {setting.description, "Values: " + setting.values, "Scope: " + setting.scope});
    }
    return parts;
}

}  // namespace zeshim::cli::manual
