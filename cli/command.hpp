#pragma once

#include <stdexcept>

// What every command shares. A command is an options struct and `int run_x(const XOptions&)`.
namespace zeshim::cli {

inline constexpr int exit_success = 0;
inline constexpr int exit_violation = 1;  // the command worked, and the answer is "no"
inline constexpr int exit_error = 2;

// Like any other exception, this error ends the command with one line on stderr and `exit_error`.
class CommandError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace zeshim::cli
