#include "cli/launch/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "formats/file.hpp"
#include "formats/text.hpp"

namespace zeshim::cli {
namespace {

constexpr int exit_not_executable = 126;
constexpr int exit_not_found = 127;
constexpr int exit_signal_base = 128;

// Holds signals back for sigwaitinfo. Job control acts on the whole group, so it is left alone.
class HeldSignals {
public:
    HeldSignals() {
        ::sigfillset(&held_);
        for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) ::sigdelset(&held_, signal);
        ::sigprocmask(SIG_BLOCK, &held_, &earlier_mask_);
        // While SIGCHLD is ignored, the kernel throws a child's status away.
        earlier_action_ = std::signal(SIGCHLD, SIG_DFL);
    }
    ~HeldSignals() { release(); }
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;

    void release() const {
        static_cast<void>(std::signal(SIGCHLD, earlier_action_));
        ::sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr);
    }

    siginfo_t next() const {
        siginfo_t info{};
        TEMP_FAILURE_RETRY(::sigwaitinfo(&held_, &info));
        return info;
    }

private:
    sigset_t held_{};
    sigset_t earlier_mask_{};
    sighandler_t earlier_action_ = SIG_DFL;
};

// The terminal signals the whole group, child included; only a hangup goes to the leader alone.
bool child_lacks(const siginfo_t& info, pid_t child) {
    if (info.si_code > 0) return info.si_signo == SIGHUP && ::getsid(0) == ::getpid();
    return info.si_pid != child;
}

bool asks_to_stop(int signal) {
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

Ending wait_forwarding(pid_t child, const HeldSignals& signals) {
    Ending ending;
    int status = 0;
    while (::waitpid(child, &status, WNOHANG) == 0) {
        const siginfo_t info = signals.next();
        if (info.si_signo == SIGCHLD) continue;
        ending.interrupted = ending.interrupted || asks_to_stop(info.si_signo);
        if (child_lacks(info, child)) ::kill(child, info.si_signo);
    }
    if (WIFSIGNALED(status)) ending.signal = WTERMSIG(status);
    if (WIFEXITED(status)) ending.exit_code = WEXITSTATUS(status);
    return ending;
}

// Carries errno from a failed exec; a successful one closes it.
class ErrorPipe {
public:
    ErrorPipe() {
        if (::pipe2(ends_.data(), O_CLOEXEC | O_NONBLOCK) != 0) throw_errno("create", "a pipe");
    }
    ~ErrorPipe() {
        for (const int end : ends_) ::close(end);
    }
    ErrorPipe(const ErrorPipe&) = delete;
    ErrorPipe& operator=(const ErrorPipe&) = delete;

    bool send(int error) const { return ::write(ends_[1], &error, sizeof error) > 0; }
    int received() const {
        int error = 0;
        return ::read(ends_[0], &error, sizeof error) > 0 ? error : 0;
    }

private:
    std::array<int, 2> ends_{};
};

}  // namespace

std::string Ending::described() const {
    if (signal == 0) return text("exited with status {}", exit_code);
    return text("was killed by signal {} ({})", signal, ::strsignal(signal));
}

StartError::StartError(const std::string& program, int error)
    : std::runtime_error(text("cannot run {}: {}", program, std::strerror(error))),
      exit_code_(error == ENOENT ? exit_not_found : exit_not_executable) {}

Ending run_child(const std::function<int()>& body) {
    const HeldSignals signals;
    const pid_t parent = ::getpid();
    const pid_t child = ::fork();
    if (child < 0) throw_errno("start", "a process");
    if (child > 0) return wait_forwarding(child, signals);

    // SIGKILL cannot be forwarded.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(exit_error);
    signals.release();
    // The child must never unwind into its parent's frames, which own temporary folders.
    try {
        std::exit(body());
    } catch (const std::exception& error) {
        say(error.what());
    }
    ::_exit(exit_error);
}

Ending run_program(const std::vector<std::string>& argv, const std::function<void()>& prepare) {
    std::vector<char*> pointers;
    for (const std::string& argument : argv)
        pointers.push_back(const_cast<char*>(argument.c_str()));
    pointers.push_back(nullptr);

    const ErrorPipe pipe;
    const Ending ending = run_child([&]() -> int {
        if (prepare) prepare();
        ::execvp(pointers.front(), pointers.data());
        pipe.send(errno);
        ::_exit(exit_not_found);
    });
    if (const int error = pipe.received()) throw StartError(argv.front(), error);
    return ending;
}

void die_by(int signal) {
    ::prctl(PR_SET_DUMPABLE, 0);
    static_cast<void>(std::signal(signal, SIG_DFL));
    sigset_t only{};
    ::sigemptyset(&only);
    ::sigaddset(&only, signal);
    ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
    static_cast<void>(std::raise(signal));
    ::_exit(exit_signal_base + signal);  // a container's first process survives its own signals
}

}  // namespace zeshim::cli
