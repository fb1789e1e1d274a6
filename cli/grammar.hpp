#pragma once

#include <string>
#include <vector>

#include "cli/manual/syntax.hpp"

// The command line's grammar, from which --help, the man page and the completions follow.
namespace zeshim::cli {

// Runs the command line and returns its exit status. `words` leaves out the program's name.
int parse_and_run(std::vector<std::string> words);

manual::Command command_syntax();

}  // namespace zeshim::cli
