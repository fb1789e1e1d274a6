#pragma once

#include <cstdint>
#include <string>
#include <vector>

// The grammar as plain data, for code that describes the command line and does not parse it.
namespace zeshim::cli::manual {

using Words = std::vector<std::string>;

enum class Completion : std::uint8_t {
    nothing,
    choices,      // only the argument's `words` are valid
    suggestions,  // its `words` are offered, but other values are valid too
    files,
    folders,
    settings,
};

// A flag or a positional argument.
struct Argument {
    Words names;             // a flag's names, such as "-o" and "--output", the long one last
    std::string value_name;  // empty if it takes no value
    std::string description;
    Words remarks;  // more sentences for the man page, with no full stop
    Completion completion = Completion::nothing;
    Words words;
    std::string file_glob;  // empty means any file
    bool is_required = false;
    bool is_repeatable = false;
    bool is_comma_list = false;
    bool ends_parsing = false;  // as --help does
};

struct Command {
    std::string name;
    std::string path;  // such as "zeshim config show"
    std::string description;
    std::vector<Argument> flags;
    std::vector<Argument> positionals;
    std::vector<Command> commands;
    bool takes_program = false;
};

// Returns `top` and every command below it, each before its own subcommands.
inline std::vector<const Command*> all_commands(const Command& top) {
    std::vector<const Command*> all{&top};
    for (const Command& command : top.commands) {
        for (const Command* inner : all_commands(command)) all.push_back(inner);
    }
    return all;
}

}  // namespace zeshim::cli::manual
