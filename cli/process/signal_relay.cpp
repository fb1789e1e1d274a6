#include "cli/process/signal_relay.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <set>

#include "cli/process/witness.hpp"

namespace zeshim::cli {
namespace {

using Clock = std::chrono::steady_clock;

// Slurm and systemd signal a job's processes one by one, and may reach the witness last.
constexpr std::chrono::milliseconds sender_grace{100};
// Or they reach it first. What only the witness got is forgotten after once or twice this time.
constexpr std::chrono::milliseconds witness_memory{500};

bool asks_to_end(int signal) {
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

bool asks_to_stop(int signal) {
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

std::optional<siginfo_t> next_signal(Clock::duration patience) {
    sigset_t all;
    ::sigfillset(&all);
    const auto nanoseconds = std::chrono::nanoseconds(std::max(patience, {})).count();
    const timespec timeout{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
    siginfo_t signal{};
    if (::sigtimedwait(&all, &signal, &timeout) < 0) return std::nullopt;
    return signal;
}

class Relay {
public:
    Relay(pid_t child, std::size_t child_words) : child_(child), witness_(child, child_words) {}

    ChildStatus run() {
        while (!has_ended()) {
            const Clock::time_point next =
                held_.empty() ? last_compared_ + witness_memory : held_.front().due;
            next <= Clock::now() ? pass_on_due() : receive(next - Clock::now());
        }
        receive({});  // or they would end this process before its time
        const auto is_from_child = [&](const Held& held) { return held.signal.si_pid == child_; };
        if (std::ranges::any_of(held_, is_from_child)) drop_witnessed();
        for (const Held& held : held_) {
            if (is_from_child(held)) pass_on(held.signal);
        }
        return ending_;
    }

private:
    struct Held {
        siginfo_t signal;
        Clock::time_point due;
    };

    // Whoever waits for this process sees it stop by the signal that stopped the child.
    bool has_ended() {
        while (::waitpid(child_, &ending_.status, WNOHANG | WUNTRACED) != 0) {
            if (!WIFSTOPPED(ending_.status)) return true;
            receive({});
            if (std::ranges::any_of(held_, is_continue)) continue;
            witness_.note_following_child(true);
            act_by_default(WSTOPSIG(ending_.status));
            receive({});
        }
        return false;
    }

    static bool is_continue(const Held& held) { return held.signal.si_signo == SIGCONT; }

    // Waits for one signal, and takes all others that are pending.
    void receive(Clock::duration patience) {
        for (auto signal = next_signal(patience); signal; signal = next_signal({})) {
            const int number = signal->si_signo;
            if (number == SIGCONT) witness_.note_following_child(false);
            const bool is_child_event = number == SIGCHLD && signal->si_code > 0;
            if (is_child_event || witness_.is_sender_of(*signal)) continue;
            ending_.interrupted |= asks_to_end(number);
            // As in the kernel, each of these two kinds cancels the other.
            std::erase_if(held_, [&](const Held& held) {
                return number == SIGCONT ? asks_to_stop(held.signal.si_signo)
                                         : asks_to_stop(number) && is_continue(held);
            });
            held_.push_back({*signal, Clock::now() + sender_grace});
        }
    }

    void pass_on_due() {
        const Clock::time_point now = Clock::now();
        drop_witnessed();
        for (; !held_.empty() && held_.front().due <= now; held_.pop_front()) {
            pass_on(held_.front().signal);
        }
    }

    // Only real-time signals are counted; the kernel merges others that come close together.
    void drop_witnessed() {
        last_compared_ = Clock::now();
        for (const int number : witness_.take_signals()) {
            witnessed_.emplace(number, last_compared_ + witness_memory);
        }
        receive({});
        std::set<int> merged;
        std::erase_if(held_, [&](const Held& held) {
            const int number = held.signal.si_signo;
            const auto copy = witnessed_.find(number);
            if (copy == witnessed_.end()) return false;
            if (number < SIGRTMIN) {
                merged.insert(number);
            } else {
                witnessed_.erase(copy);
            }
            return true;
        });
        std::erase_if(witnessed_, [&](const auto& copy) {
            return merged.contains(copy.first) || copy.second <= last_compared_;
        });
    }

    // What the child sends to its parent is meant for the one that started this process.
    void pass_on(const siginfo_t& signal) const {
        const pid_t target = signal.si_pid == child_ ? ::getppid() : child_;
        if (target == 0) return;  // outside this container
        signal.si_code == SI_QUEUE ? ::sigqueue(target, signal.si_signo, signal.si_value)
                                   : ::kill(target, signal.si_signo);
    }

    pid_t child_;
    Witness witness_;
    std::deque<Held> held_;
    std::multimap<int, Clock::time_point> witnessed_;  // each signal, and when to forget it
    Clock::time_point last_compared_ = Clock::now();
    ChildStatus ending_;
};

}  // namespace

HeldSignals::HeldSignals() {
    sigset_t all;
    ::sigfillset(&all);
    ::sigprocmask(SIG_BLOCK, &all, &earlier_mask_);
    // While SIGCHLD is ignored, the kernel throws a child's status away.
    earlier_action_ = std::signal(SIGCHLD, SIG_DFL);
}

void HeldSignals::release() const {
    static_cast<void>(std::signal(SIGCHLD, earlier_action_));
    ::sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

ChildStatus relay_signals(pid_t child, std::size_t child_words, const HeldSignals& /*held*/) {
    return Relay(child, child_words).run();
}

void act_by_default(int signal) {
    const sighandler_t earlier_action = std::signal(signal, SIG_DFL);
    sigset_t only;
    sigset_t earlier_mask;
    ::sigemptyset(&only);
    ::sigaddset(&only, signal);
    static_cast<void>(std::raise(signal));
    ::sigprocmask(SIG_UNBLOCK, &only, &earlier_mask);
    ::sigprocmask(SIG_SETMASK, &earlier_mask, nullptr);
    if (earlier_action != SIG_ERR) static_cast<void>(std::signal(signal, earlier_action));
}

}  // namespace zeshim::cli
