// When launch statistics are written. A thread does it, so that a launch never has to.
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/signal_mask.hpp"
#include "shim/kernels/statistics.hpp"
#include "shim/modules/kernel_race.hpp"
#include "shim/modules/searches.hpp"
#include "shim/runtime/runtime.hpp"

namespace zeshim {
namespace {

// The process for which the thread was started: a forked child needs its own.
constinit std::atomic<pid_t> flushing_process = 0;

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

void* flush_at_intervals(void* /*unused*/) {
    const std::uint32_t longest = std::max(runtime().settings.log.flush_seconds, 1U);
    for (std::uint32_t interval = 1;; interval = std::min(interval * 2, longest)) {
        for (std::uint32_t second = 0; second < interval; ++second) {
            sleep(1);
            if (is_last_thread()) return nullptr;
            if (runtime().log.stalled()) guarded("writing the log", [] { runtime().log.retry(); });
        }
        // While the log has no room, the counts can wait.
        if (runtime().log.full() || runtime().log.stalled()) continue;
        flush_launches();
        flush_timeline();
    }
}

void flush_finally() {
    if (!has_started()) return;
    if (runtime().log.enabled()) finish_searches();
    guarded("writing the log", [] { runtime().log.retry(); });
    break_off_races();
    flush_timeline();
    flush_launches();
    guarded("finishing the log", [] { runtime().log.finish(); });
}

// Other libraries' destructors can come after this one, and can still launch, even for the first
// time. A handler that is registered now runs after them all.
[[gnu::destructor]] void flush_at_exit() {
    flush_finally();
    on_exit(
        [](int status, void*) {
            flush_finally();
            if (has_started())
                guarded("logging the status", [&] { runtime().log.note_status(status); });
        },
        nullptr);
}

}  // namespace

void flush_launches_regularly() noexcept {
    const pid_t process = getpid();
    if (!runtime().log.enabled() || flushing_process.exchange(process) == process) return;
    const auto blocked = SignalMask::block_all();
    pthread_t thread{};
    if (pthread_create(&thread, nullptr, flush_at_intervals, nullptr) != 0) return;
    pthread_setname_np(thread, "zeshim-log");
    pthread_detach(thread);
}

}  // namespace zeshim
