#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace zeshim::cli {

struct Ending {
    int exit_code = 0;
    int signal = 0;            // the signal that killed the child, or 0
    bool interrupted = false;  // this process was itself asked to stop meanwhile

    bool succeeded() const { return exit_code == 0 && signal == 0; }
    std::string described() const { return exit_text(exit_code, signal); }
};

// Ends the command with a message and the status that a shell would give.
class StartError : public std::runtime_error {
public:
    StartError(const std::string& program, int error);
    int exit_code() const { return exit_code_; }

private:
    int exit_code_;
};

// Ends the command by this signal, once the stack has been unwound.
struct DeathBySignal {
    int signal = 0;
};

// Runs `body` in a forked child, which does not outlive this process. `body` returns the exit code.
pid_t start_child(const std::function<int()>& body);

// Runs `body` as `start_child` does, and waits for the child. Signals sent to this process
// meanwhile go to the child.
Ending run_child(const std::function<int()>& body);

// Once its inherited descriptors are handed over to the child, this process keeps only stderr.
enum class Descriptors : bool { shared, handed_over };

// Runs a program from PATH as `run_child` does; `prepare` runs in the child first. `argv` is taken
// to be the end of this process's command line. Throws StartError.
Ending run_program(const std::vector<std::string>& argv, Descriptors descriptors,
                   const std::function<void()>& prepare = {});

// Replaces this process with the program. Throws StartError.
[[noreturn]] void become_program(const std::vector<std::string>& argv);

// Ends this process by the signal, without a core file, which would replace the application's.
[[noreturn]] void die_by(int signal);

}  // namespace zeshim::cli
