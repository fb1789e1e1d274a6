#include "engine/scheduler.hpp"

#include <algorithm>

#include "base/cores.hpp"
#include "base/futex.hpp"
#include "base/thread.hpp"
#include "engine/decision_log.hpp"

namespace zeshim::engine {
namespace {

// A build has a fixed cost of several kernels' worth, but whoever waits for one kernel of a batch
// waits for all.
constexpr std::size_t max_batch_kernels = 8;
// Each worker holds a compiler, of some hundred megabytes.
constexpr int max_automatic_workers = 8;

const char* words_for(ReasonCode code) {
    if (code == ReasonCode::unfinished) return "the process ended before the search did";
    if (code == ReasonCode::no_worker) return "no worker can start, and no call waited for a build";
    return "the search broke off; a note says why";
}

// A search must end even if there is no memory for its record.
template <typename Work>
void ignoring_failure(Work work) noexcept {
    try {
        work();
    } catch (const std::exception&) {
        return;
    }
}

}  // namespace

// `freed` counts a caller that is about to sleep.
int Scheduler::spare_cores(int freed) const {
    if (max_workers_ != 0) return max_workers_ - threads_;
    if (threads_ == 0) return 1;
    const Cores cores = count_cores();
    return std::min(std::min(cores.allowed, max_automatic_workers) - threads_, cores.idle + freed);
}

std::shared_ptr<Search> Scheduler::start(std::shared_ptr<Module> module, Decision opened,
                                         Cached cached) {
    auto search = std::make_shared<Search>(*this, std::move(module), std::move(opened));
    search->progress_.cached = cached;
    const bool is_decided = search->progress_.decision.cache == CacheUse::hit;
    search->phase_ = is_decided ? Phase::running : idle_phase(*search);
    {
        const std::lock_guard guard(lock_);
        open_.push_back(search);
    }
    is_decided ? end(*search, std::nullopt) : dispatch(0);
    return search;
}

Scheduler::Phase Scheduler::idle_phase(const Search& search) {
    const bool has_no_worker = search.module_->toolchain().worker_cannot_start;
    return has_no_worker && search.launch_waits() ? Phase::needs_caller : Phase::queued;
}

std::shared_ptr<Search> Scheduler::claim_next(int freed_cores) {
    const std::lock_guard guard(lock_);
    const auto next =
        std::ranges::find_if(open_, [](const auto& each) { return each->phase_ == Phase::queued; });
    if (next == open_.end() || spare_cores(freed_cores) <= 0) return nullptr;
    (*next)->phase_ = Phase::running;
    ++threads_;
    return *next;
}

bool Scheduler::claim(Search& search, Phase from) {
    const std::lock_guard guard(lock_);
    return search.phase_.compare_exchange_strong(from, Phase::running);
}

void Scheduler::claim_companions(Searches& batch) {
    const Search& first = *batch.front();
    if (first.is_awaited_ || first.progress_.builds_alone) return;
    const std::lock_guard guard(lock_);
    for (const std::shared_ptr<Search>& other : open_) {
        if (batch.size() == max_batch_kernels) return;
        if (other->phase_ != Phase::queued || other->module_ != first.module_) continue;
        batch.push_back(other);
        other->phase_ = Phase::running;
    }
}

void Scheduler::dispatch(int freed_cores) {
    while (const std::shared_ptr<Search> search = claim_next(freed_cores)) start_thread(search);
}

// `threads_` counts it already.
void Scheduler::start_thread(const std::shared_ptr<Search>& search) noexcept {
    try {
        Thread("zeshim-search", [self = shared_from_this(), search] {
            self->work(search);
        }).detach();
    } catch (const std::exception& error) {
        --threads_;
        break_off(*search, error);
    }
}

void Scheduler::work(std::shared_ptr<Search> search) noexcept {
    for (; search; search = claim_next(1)) {
        advance(search, nullptr);
        --threads_;
    }
}

// Whatever is still in the batch afterwards is the caller's to release.
void Scheduler::run_batch(Searches& batch, Backend* own_backend) {
    const std::shared_ptr<Module> module = batch.front()->module_;
    claim_companions(batch);
    std::vector<Progress*> group;
    for (const std::shared_ptr<Search>& search : batch) group.push_back(&search->progress_);
    group = begin_round(*module, group, [&] {
        // The rank that this thread waits for may itself wait for a search that is queued here.
        const int counted = own_backend ? 0 : 1;
        threads_ -= counted;
        dispatch(1);
        pause_for_other_rank();
        threads_ += counted;
    });
    std::erase_if(batch, [&](const std::shared_ptr<Search>& search) {
        const bool sits_out = std::ranges::count(group, &search->progress_) == 0;
        if (sits_out) release(*search);
        return sits_out;
    });
    if (group.empty()) return;
    dispatch(0);
    run_round({*module, own_backend}, group, own_backend ? 1 : 1 + std::max(spare_cores(0), 0));
}

void Scheduler::advance(const std::shared_ptr<Search>& search, Backend* own_backend) noexcept {
    Searches batch;
    try {
        batch.push_back(search);
    } catch (const std::exception& error) {
        return break_off(*search, error);
    }
    try {
        run_batch(batch, own_backend);
        for (const std::shared_ptr<Search>& each : batch) release(*each);
    } catch (const NoWorker&) {
        for (const std::shared_ptr<Search>& each : batch) {
            each->progress_.lease.reset();
            each->launch_waits() ? release(*each) : end(*each, ReasonCode::no_worker);
        }
    } catch (const std::exception& error) {
        for (const std::shared_ptr<Search>& each : batch) break_off(*each, error);
    }
}

void Scheduler::release(Search& search) noexcept {
    if (search.progress_.is_finished) return end(search, std::nullopt);
    const std::lock_guard guard(lock_);
    if (search.phase_ == Phase::running) change_and_wake(search.phase_, idle_phase(search));
}

void Scheduler::break_off(Search& search, const std::exception& error) noexcept {
    search.progress_.lease.reset();
    ignoring_failure([&] {
        search.module_->note(
            {.level = "warning",
             .reason = enum_name(ReasonCode::internal_error),
             .detail = std::string("rebuilding a kernel failed: ") + error.what()});
    });
    end(search, ReasonCode::internal_error);
}

// The log comes before the waiters, so that no launch is made without its record.
void Scheduler::end(Search& search, std::optional<ReasonCode> cut_short) noexcept {
    std::unique_lock guard(lock_);
    if (search.phase_ == Phase::ending || search.phase_ == Phase::over) return;
    search.phase_ = Phase::ending;
    guard.unlock();

    Decision& decision = search.decision_;
    const bool is_undecided = cut_short && decision.wants_trials();
    if (is_undecided) decision.kernel.obstacle = Reason{*cut_short};
    if (!cut_short) decision = std::move(search.progress_.decision);
    decision.original.reset();
    if (!decision.applied()) decision.binary.reset();
    ignoring_failure([&] {
        if (is_undecided) decision.kernel.obstacle->detail = words_for(*cut_short);
        log_decision(*search.module_, decision);
    });

    guard.lock();
    change_and_wake(search.phase_, Phase::over);
    open_.erase(std::ranges::find(open_, &search, [](const auto& each) { return each.get(); }));
}

void Scheduler::wait(const std::shared_ptr<Search>& search, Backend& own_backend) {
    search->is_awaited_ = true;
    for (Phase phase = search->phase_; phase != Phase::over; phase = search->phase_) {
        if (phase == Phase::queued && claim(*search, phase)) {
            ++threads_;
            start_thread(search);
        } else if (phase == Phase::needs_caller && claim(*search, phase)) {
            advance(search, &own_backend);
        } else {
            dispatch(1);
            wait_for_change(search->phase_, phase);
        }
    }
}

void Scheduler::finish_all(AtExit searches) noexcept {
    const double start = milliseconds();
    // Without a worker a search is driven by a caller, which may be the thread that is exiting.
    const auto has_worker = [](const Search& search) {
        return !search.module_->toolchain().worker_cannot_start;
    };
    const auto patience_ms = [&](const Search& search) {
        if (searches == AtExit::give_up || !search.launch_waits() || !has_worker(search))
            return 0.0;
        return search.settings_.rebuild.timeout_seconds * 1e3 - milliseconds_since(start);
    };
    for (;;) {
        std::unique_lock guard(lock_);
        if (open_.empty()) return;
        const auto overdue =
            std::ranges::find_if(open_, [&](const auto& each) { return patience_ms(*each) <= 0; });
        const std::shared_ptr<Search> search = overdue == open_.end() ? open_.front() : *overdue;
        const Phase phase = search->phase_;
        guard.unlock();
        if (phase == Phase::ending) {
            wait_for_change(search->phase_, phase);
        } else if (patience_ms(*search) <= 0) {
            end(*search, has_worker(*search) ? ReasonCode::unfinished : ReasonCode::no_worker);
        } else {
            dispatch(1);
            wait_for_change(search->phase_, phase, patience_ms(*search));
        }
    }
}

}  // namespace zeshim::engine
