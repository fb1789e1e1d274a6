#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/clock.hpp"

// Runs a program from inside someone else's process, which meanwhile gets no child to wait for, no
// SIGCHLD and no descriptor, and is not copied. The program inherits no descriptor, starts with all
// signals blocked, and is killed if the calling thread ends.
namespace zeshim {

// The program reads its standard input and answers here, where no library prints.
inline constexpr int hidden_output_descriptor = 3;

struct HiddenCommand {
    std::vector<std::string> arguments;  // the first is the program's path
    std::vector<std::string> environment;
    std::string directory;  // empty for the working directory
};

struct HiddenRun {
    bool timed_out = false;
    int signal = 0;  // that ended it
    int exit_code = 0;
    Bytes output;
    std::string last_message;  // the last line on its stdout and stderr
};

// When a program is killed.
struct Deadline {
    double at_ms = 0;                                  // on the monotonic clock
    const std::atomic<bool>* is_called_off = nullptr;  // another thread can end it sooner
};

// Throws std::system_error if the program cannot start.
HiddenRun run_hidden(const HiddenCommand& command, ByteView input, const Deadline& deadline);

// The words as exec takes them.
std::vector<char*> pointers_to(const std::vector<std::string>& words);

}  // namespace zeshim
