// When launch statistics are written. A thread does it, so that a launch never has to.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/futex.hpp"
#include "base/signal_handler.hpp"
#include "base/thread.hpp"
#include "shim/kernels/statistics.hpp"
#include "shim/runtime.hpp"

namespace zeshim {
namespace {

// The process for which the thread was started: a forked child needs its own.
constinit std::atomic<pid_t> flushing_process = 0;

// How a signal handler that exits has the thread finish the log.
enum class Handover : std::uint32_t { none, asked, done };
constinit std::atomic<Handover> handover = Handover::none;
constinit std::atomic<int> exit_status = 0;

// A program may end by leaving its last thread, and this one must not keep it alive.
bool is_last_thread() {
    if (access("/proc/self/exe", F_OK) == 0) return false;  // the link goes with the main thread
    struct stat threads {};
    constexpr nlink_t dots_main_and_this = 4;
    return stat("/proc/self/task", &threads) == 0 && threads.st_nlink <= dots_main_and_this;
}

void flush_timeline() {
    guarded("writing the timeline", [] { runtime().timeline.flush(); });
}

void flush_finally(engine::AtExit searches) {
    finish_searches(runtime().log.enabled() ? searches : engine::AtExit::give_up);
    guarded("writing the log", [] { runtime().log.retry(); });
    flush_timeline();
    flush_launches();
    guarded("finishing the log", [] { runtime().log.finish(); });
}

void finish_log(engine::AtExit searches, int status) {
    flush_finally(searches);
    guarded("logging the status", [&] { runtime().log.note_status(status); });
}

void flush_at_intervals() {
    const std::uint32_t longest = std::max(runtime().settings.log.flush_seconds, 1U);
    for (std::uint32_t interval = 1;; interval = std::min(interval * 2, longest)) {
        for (std::uint32_t second = 0; second < interval; ++second) {
            wait_for_change(handover, Handover::none, 1000);
            if (handover != Handover::none) {
                finish_log(engine::AtExit::give_up, exit_status);
                return change_and_wake(handover, Handover::done);
            }
            if (is_last_thread()) return;
            if (runtime().log.stalled()) guarded("writing the log", [] { runtime().log.retry(); });
        }
        // While the log has no room, the counts can wait.
        if (runtime().log.full() || runtime().log.stalled()) continue;
        flush_launches();
        flush_timeline();
    }
}

// The handler may have interrupted `malloc`, whose lock then stays taken. So the exiting thread
// allocates nothing, and does not wait for ever for the one that does.
void finish_log_from_signal_handler(int status) {
    constexpr double patience_ms = 2000;
    if (flushing_process != getpid()) return;
    exit_status = status;
    change_and_wake(handover, Handover::asked);
    const double deadline = milliseconds() + patience_ms;
    while (handover == Handover::asked && milliseconds() < deadline) {
        wait_for_change(handover, Handover::asked, deadline - milliseconds());
    }
}

// Other libraries' destructors can come after this one, and can still launch, even for the first
// time. A handler that is registered now runs after them all.
[[gnu::destructor]] void flush_at_exit() {
    if (has_started() && !in_signal_handler()) flush_finally(engine::AtExit::wait);
    on_exit(
        [](int status, void*) {
            if (!has_started()) return;
            in_signal_handler() ? finish_log_from_signal_handler(status)
                                : finish_log(engine::AtExit::wait, status);
        },
        nullptr);
}

}  // namespace

void flush_launches_regularly() noexcept {
    const pid_t process = getpid();
    if (!runtime().log.enabled() || flushing_process.exchange(process) == process) return;
    guarded("starting the log's thread", [] { Thread("zeshim-log", flush_at_intervals).detach(); });
}

}  // namespace zeshim
