#include "engine/scheduler.hpp"

#include <fmt/format.h>

#include <mutex>

#include "base/cores.hpp"
#include "base/short_name.hpp"
#include "base/thread.hpp"
#include "base/warning.hpp"

namespace zeshim::engine {
namespace {

// Each worker holds a compiler, of some hundred megabytes.
constexpr int max_automatic_workers = 8;
// A search builds its control beside its first candidate.
constexpr int workers_of_a_search = 2;
constexpr double silent_wait_ms = 10'000;

void announce_wait(const KernelCase& kernel) {
    warn(fmt::format(
        "waiting for the rebuild of {}, for at most {} s (rebuild.timeout_seconds); "
        "with rebuild.wait = \"never\" nothing waits",
        config::one_line(short_name(kernel.name)), kernel.settings.rebuild.timeout_seconds));
}

}  // namespace

// `freed_cores` counts a caller that is about to sleep or to end.
bool Scheduler::has_room(int freed_cores) const {
    if (threads_ == 0) return true;
    const int workers = (threads_ + 1) * workers_of_a_search;
    if (max_workers_ != 0) return workers <= max_workers_;
    const Cores cores = count_cores();
    return workers <= std::min(cores.allowed, max_automatic_workers) &&
           cores.idle + freed_cores > 0;
}

std::shared_ptr<Search> Scheduler::claim_next(int freed_cores) {
    std::list<std::shared_ptr<Search>> over;  // freed outside the lock
    const std::lock_guard guard(lock_);
    const bool may_claim = !open_.empty() && has_room(freed_cores);
    for (auto each = open_.begin(); each != open_.end();) {
        if ((*each)->is_over()) {
            over.splice(over.end(), open_, each++);
        } else if (may_claim && (*each)->claim()) {
            ++threads_;
            return *each;
        } else {
            ++each;
        }
    }
    return nullptr;
}

// `threads_` counts the new thread already.
void Scheduler::start_thread(const std::shared_ptr<Search>& search) noexcept {
    try {
        Thread("zeshim-search", [self = shared_from_this(), next = search]() mutable {
            for (; next; next = self->claim_next(1)) {
                next->run();
                --self->threads_;
            }
        }).detach();
    } catch (const std::exception& error) {
        --threads_;
        search->break_off(error);
    }
}

void Scheduler::start(const std::shared_ptr<Search>& search) {
    search->begin();
    if (search->is_over()) return;
    {
        const std::lock_guard guard(lock_);
        open_.push_back(search);
    }
    while (const std::shared_ptr<Search> next = claim_next(0)) start_thread(next);
}

void Scheduler::wait_until(const std::shared_ptr<Search>& search, double since_ms,
                           double until_ms) {
    if (search->claim()) {
        ++threads_;
        start_thread(search);
    }
    while (!search->is_over() && milliseconds() < until_ms) {
        while (const std::shared_ptr<Search> next = claim_next(1)) start_thread(next);
        search->wait(std::min(until_ms - milliseconds(), 1000.0));
        if (!search->is_over() && milliseconds_since(since_ms) >= silent_wait_ms &&
            !search->has_announced_wait.exchange(true)) {
            announce_wait(search->opened().kernel);
        }
    }
}

void Scheduler::finish_all(AtExit searches) noexcept try {
    std::unique_lock guard(lock_);
    const std::list<std::shared_ptr<Search>> open = open_;
    guard.unlock();
    const double start_ms = milliseconds();
    for (const std::shared_ptr<Search>& search : open) {
        if (!search->is_wanted()) search->give_up(ReasonCode::not_launched);
    }
    for (const std::shared_ptr<Search>& search : open) {
        const auto& settings = search->opened().kernel.settings.rebuild;
        if (searches == AtExit::wait && settings.wait == Wait::launch)
            wait_until(search, start_ms, start_ms + settings.timeout_seconds * 1e3);
        search->give_up(ReasonCode::unfinished);
        // Another thread may be writing its record.
        if (searches == AtExit::wait && !search->is_over()) search->wait(1000);
    }
} catch (const std::exception&) {
    return;  // the log has each of these kernels as pending
}

}  // namespace zeshim::engine
