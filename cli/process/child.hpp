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
    int signal = 0;            // that killed it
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

// The same, and waits. Signals sent to this process meanwhile go to the child.
Ending run_child(const std::function<int()>& body);

// Once they are handed over, this process holds only its stderr.
enum class Descriptors : bool { shared, handed_over };

// The same for a program from PATH, whose words end this command's; `prepare` runs in the child
// first. Throws StartError.
Ending run_program(const std::vector<std::string>& argv, Descriptors descriptors,
                   const std::function<void()>& prepare = {});

// Replaces this process. Throws StartError.
[[noreturn]] void become_program(const std::vector<std::string>& argv);

// Leaves no core file, which would replace the application's.
[[noreturn]] void die_by(int signal);

}  // namespace zeshim::cli
