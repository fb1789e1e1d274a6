#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/manual/syntax.hpp"
#include "cli/output/terminal.hpp"

// Reads the syntax out of CLI11's declarations. This code is in a header so that CLI11 is compiled
// only once.
namespace zeshim::cli::manual {

// CLI11 has no place for an option's own data, so an inactive validator holds the data, unseen by
// --help.
inline CLI::Validator note(const char* topic, const std::string& content) {
    CLI::Validator holder(content);
    holder.name(topic).active(false);
    return holder;
}

// Pass these three notes to an option's `check`. An option whose type name is FILE, PATH, DIR,
// KEY=VALUE or a|b gets its completion without a note.
inline CLI::Validator remark(const std::string& sentence) { return note("remark", sentence); }
inline CLI::Validator suggests(const Words& words) { return note("words", joined(words, "|")); }
inline CLI::Validator files(const std::string& glob = "*") { return note("files", glob); }

inline std::string note_of(CLI::Option& option, const char* topic) {
    try {
        CLI::Validator holder = *option.get_validator(topic);
        return holder.active(true).get_description();
    } catch (const CLI::OptionNotFound&) {
        return "";
    }
}

inline void read_completion(CLI::Option& option, Argument& argument) {
    const std::string kind = option.get_type_name();
    const std::string glob = note_of(option, "files");
    if (const std::string words = note_of(option, "words"); !words.empty()) {
        argument.completion = Completion::suggestions;
        argument.words = CLI::detail::split(words, '|');
    } else if (kind.find('|') != std::string::npos) {
        argument.completion = Completion::choices;
        argument.words = CLI::detail::split(kind, '|');
    } else if (kind == "FILE" || kind == "PATH" || !glob.empty()) {
        argument.completion = Completion::files;
        if (glob != "*") argument.file_glob = glob;
    } else if (kind == "DIR") {
        argument.completion = Completion::folders;
    } else if (kind == "KEY=VALUE") {
        argument.completion = Completion::settings;
    }
}

inline Words remarks_of(CLI::Option& option) {
    Words remarks;
    if (std::string own = note_of(option, "remark"); !own.empty())
        remarks.push_back(std::move(own));
    const auto relate = [&](const char* relation, const std::set<CLI::Option*>& others) {
        Words names;
        for (const CLI::Option* other : others) names.push_back(other->get_name());
        // The set is in the order of addresses, which differs between runs.
        std::ranges::sort(names);
        if (!names.empty()) remarks.push_back(relation + joined(names, ", "));
    };
    relate("Needs ", option.get_needs());
    relate("Excludes ", option.get_excludes());
    return remarks;
}

inline Argument argument_of(CLI::Option& option) {
    Argument argument{.description = option.get_description(),
                      .remarks = remarks_of(option),
                      .is_required = option.get_required(),
                      .is_repeatable = option.get_expected_max() > 1,
                      .is_comma_list = option.get_delimiter() == ','};
    for (const std::string& name : option.get_snames()) argument.names.push_back("-" + name);
    for (const std::string& name : option.get_lnames()) argument.names.push_back("--" + name);
    if (argument.names.empty()) {
        argument.value_name = option.get_name();
    } else if (option.get_expected_min() > 0) {
        argument.value_name = option.get_type_name();
    }
    read_completion(option, argument);
    return argument;
}

inline Command syntax_of(CLI::App& app, const std::string& path_before = "") {
    Command command{.name = app.get_name(),
                    .path = path_before + app.get_name(),
                    .description = app.get_description(),
                    .takes_program = app.get_prefix_command()};
    for (CLI::Option* option : app.get_options()) {
        Argument argument = argument_of(*option);
        argument.ends_parsing = option == app.get_help_ptr() || option == app.get_version_ptr();
        auto& arguments = argument.names.empty() ? command.positionals : command.flags;
        arguments.push_back(std::move(argument));
    }
    for (CLI::App* inner : app.get_subcommands({})) {
        command.commands.push_back(syntax_of(*inner, command.path + ' '));
    }
    return command;
}

}  // namespace zeshim::cli::manual
