#include "cli/process/witness.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <system_error>

#include "base/file.hpp"

namespace zeshim::cli {
namespace {

constexpr int tick_ms = 100;

// They travel with the last real-time signal, which is taken after all others that are pending.
enum class Message : std::uint8_t { report, following, not_following };

std::span<char*> command_line;

void send(pid_t witness, Message message) {
    if (witness > 0) ::sigqueue(witness, SIGRTMAX, {.sival_int = static_cast<int>(message)});
}

bool is_message(const siginfo_t& signal, pid_t parent) {
    return signal.si_signo == SIGRTMAX && signal.si_code == SI_QUEUE && signal.si_pid == parent;
}

// A search for zeshim must not find it. One for the child's command line, which finds the parent
// too, must.
void take_child_name(std::size_t child_words) {
    const std::string name = "signal-witness";
    ::prctl(PR_SET_NAME, name.c_str());
    ::prctl(PR_SET_DUMPABLE, 0);  // hides the link to the executable
    if (child_words >= command_line.size()) return;
    char* const last = command_line[command_line.size() - child_words - 1];
    const std::span own_words(command_line.front(), last + std::strlen(last));
    std::ranges::fill(own_words, ' ');
    name.copy(own_words.data(), own_words.size());
}

bool is_stopped(pid_t process) {
    std::string status;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), status, '\0');
    const std::size_t name_end = status.rfind(')');
    return name_end != std::string::npos && status.compare(name_end, 3, ") T") == 0;
}

// Empty if this process has none.
File open_terminal() {
    try {
        return {"/dev/tty", O_RDONLY};
    } catch (const std::system_error&) {
        return {};
    }
}

class Watch {
public:
    Watch(pid_t parent, pid_t child) : parent_(parent), child_(child) {}

    void run(const Pipe& reports) {
        sigset_t all;
        ::sigfillset(&all);
        while (::getppid() == parent_) {
            siginfo_t signal{};
            const timespec tick{0, tick_ms * 1'000'000L};
            if (::sigtimedwait(&all, &signal, &tick) < 0) {
                follow_group();
                follow_stops();
            } else if (!is_message(signal, parent_) || signal.si_int == int(Message::report)) {
                reports.send(signal);
            } else {
                child_stopped_ = signal.si_int == int(Message::following);
            }
        }
    }

private:
    // Started directly, the child would lead the group, so making a group of its own, as `timeout`
    // does, would cost it neither the group's signals nor the terminal.
    void follow_group() const {
        if (::getpgid(parent_) != parent_ || ::getpgid(child_) != child_) return;
        ::setpgid(0, 0);
        struct stat output {};
        // The rest of a pipeline, such as a pager, stays in the old group and needs the terminal.
        if (::stat(fmt::format("/proc/{}/fd/1", child_).c_str(), &output) == 0 &&
            S_ISFIFO(output.st_mode)) {
            return;
        }
        const File terminal = open_terminal();
        if (terminal && ::tcgetpgrp(terminal.descriptor()) == parent_ &&
            ::tcsetpgrp(terminal.descriptor(), child_) == 0) {
            ::kill(-child_, SIGCONT);  // a read may have stopped it meanwhile
        }
    }

    // SIGSTOP cannot be caught and passed on, and a stopped parent cannot see its child go on.
    void follow_stops() {
        if (!is_stopped(parent_)) {
            ticks_apart_ = 0;
        } else if (is_stopped(child_)) {
            ticks_apart_ = 0;
            child_stopped_ = true;
        } else if (++ticks_apart_ > 1) {  // once could be the middle of a signal to both
            ticks_apart_ = 0;
            child_stopped_ ? ::kill(parent_, SIGCONT) : ::kill(child_, SIGSTOP);
        }
    }

    pid_t parent_;
    pid_t child_;
    bool child_stopped_ = false;  // since the parent last ran
    int ticks_apart_ = 0;
};

}  // namespace

void note_command_line(std::span<char*> argv) { command_line = argv; }

Witness::Witness(pid_t child, std::size_t child_words) {
    const pid_t parent = ::getpid();
    pid_ = ::fork();
    if (pid_ != 0) {
        reports_.close_sending_end();
        return;
    }
    // It must never unwind into its parent's frames, which own temporary folders.
    try {
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        take_child_name(child_words);
        close_inherited_descriptors();
        Watch(parent, child).run(reports_);
    } catch (const std::exception&) {
        ::_exit(1);
    }
    ::_exit(0);
}

Witness::~Witness() {
    if (pid_ <= 0) return;
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
}

std::vector<int> Witness::take_signals() const {
    std::vector<int> signals;
    send(pid_, Message::report);
    for (;;) {
        // It may have been stopped along with this process, and not continued with it.
        while (!reports_.wait(tick_ms)) {
            if (is_stopped(pid_)) ::kill(pid_, SIGCONT);
        }
        const auto signal = reports_.receive<siginfo_t>();
        if (!signal || is_message(*signal, ::getpid())) return signals;
        if (signal->si_pid != ::getpid()) signals.push_back(signal->si_signo);
    }
}

void Witness::note_following_child(bool following) const {
    send(pid_, following ? Message::following : Message::not_following);
}

}  // namespace zeshim::cli
