#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/clock.hpp"

// Runs a program from inside someone else's process. That process gets no child to wait for, no
// SIGCHLD and no descriptor, and is not copied. The program inherits no descriptor, starts with all
// signals blocked, and is killed if the calling thread ends.
namespace zeshim {

// The program reads its standard input, and answers on this descriptor, where no library prints.
inline constexpr int hidden_output_descriptor = 3;

struct HiddenCommand {
    std::vector<std::string> arguments;  // the first is the program's path
    std::vector<std::string> environment;
    std::string directory;  // empty for the working directory
};

struct HiddenRun {
    bool timed_out = false;
    int signal = 0;  // the signal that ended the program, or 0
    int exit_code = 0;
    Bytes output;
    std::string last_message;  // the last line on its stdout and stderr
};

// Says when a running program is killed.
struct Deadline {
    double at_ms = 0;  // on the monotonic clock
    // Another thread can set this flag to have the program killed sooner.
    const std::atomic<bool>* is_called_off = nullptr;
};

// Throws std::system_error if the program cannot start.
HiddenRun run_hidden(const HiddenCommand& command, ByteView input, const Deadline& deadline);

// Returns the words as the null-terminated array that exec takes.
std::vector<char*> pointers_to(const std::vector<std::string>& words);

}  // namespace zeshim
