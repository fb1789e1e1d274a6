#include "cli/process/child.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "base/file.hpp"
#include "base/process/hidden_process.hpp"
#include "cli/command.hpp"
#include "cli/output/terminal.hpp"
#include "cli/process/descriptors.hpp"
#include "cli/process/signal_relay.hpp"

namespace zeshim::cli {
namespace {

constexpr int exit_not_executable = 126;
constexpr int exit_not_found = 127;
constexpr int exit_signal_base = 128;

using Words = std::vector<std::string>;

// Returns only if it fails, with the error.
int execute(const Words& argv) {
    ::execvp(argv.front().c_str(), pointers_to(argv).data());
    return errno;
}

Ending supervise(const std::function<int()>& body, std::size_t child_words,
                 Descriptors descriptors) {
    const HeldSignals signals;
    const pid_t child = start_child([&] {
        signals.release();
        return body();
    });
    if (descriptors == Descriptors::handed_over) close_inherited_descriptors(STDERR_FILENO);
    const auto [status, interrupted] = relay_signals(child, child_words, signals);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 0, WIFSIGNALED(status) ? WTERMSIG(status) : 0,
            interrupted};
}

}  // namespace

pid_t start_child(const std::function<int()>& body) {
    const pid_t parent = ::getpid();
    const pid_t child = ::fork();
    if (child < 0) throw_errno("start", "a process");
    if (child > 0) return child;
    // SIGKILL cannot be passed on.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(exit_error);
    // The child must never unwind into its parent's frames, which own temporary folders.
    try {
        std::exit(body());
    } catch (const DeathBySignal& death) {
        die_by(death.signal);
    } catch (const std::exception& error) {
        say(error.what());
    }
    ::_exit(exit_error);
}

StartError::StartError(const std::string& program, int error)
    : std::runtime_error(fmt::format("cannot run {}: {}", program, std::strerror(error))),
      exit_code_(error == ENOENT ? exit_not_found : exit_not_executable) {}

Ending run_child(const std::function<int()>& body) {
    return supervise(body, std::numeric_limits<std::size_t>::max(), Descriptors::shared);
}

Ending run_program(const Words& argv, Descriptors descriptors,
                   const std::function<void()>& prepare) {
    const Pipe errors;
    const auto body = [&]() -> int {
        if (prepare) prepare();
        errors.send(execute(argv));
        ::_exit(exit_not_found);
    };
    const Ending ending = supervise(body, argv.size(), descriptors);
    if (const auto error = errors.receive<int>()) throw StartError(argv.front(), *error);
    return ending;
}

void become_program(const Words& argv) { throw StartError(argv.front(), execute(argv)); }

void die_by(int signal) {
    ::prctl(PR_SET_DUMPABLE, 0);
    act_by_default(signal);
    ::_exit(exit_signal_base + signal);  // a container's first process survives its own signals
}

}  // namespace zeshim::cli
