#include "engine/steps.hpp"

#include <fmt/format.h>

#include <ctime>

namespace zeshim::engine {
namespace {

constexpr std::uint32_t max_tries = 3;

}  // namespace

Steps::Steps(Module& module, const KernelCase& kernel, std::optional<Deadline> deadline)
    : module_(module),
      kernel_(kernel),
      deadline_(deadline),
      this_try_{.count = 1,
                .last_run = module.host.run,
                .timeout_seconds = kernel.settings.rebuild.timeout_seconds,
                .was_prepared = module.host.prepares} {
    for (const std::string& variable : module.toolchain().variables)
        this_try_.variables.add(variable);
}

// The compiler reports no address space, a trap and a signal as it does an error in the source.
bool Steps::may_pass(const Failure& failure) {
    const ReasonCode code = failure.reason.code;
    return code == ReasonCode::build_failed || code == ReasonCode::worker_died ||
           code == ReasonCode::timed_out || code == ReasonCode::no_worker;
}

void Steps::note_if_unprepared(const Failure& failure) const {
    if (!module_.host.prepares || !may_pass(failure) ||
        failure.reason.code == ReasonCode::build_failed)
        return;
    module_.note({.reason = unprepared_note,
                  .detail = "a step is left for a run to take, since " + failure.reason.detail,
                  .name = kernel_.name});
}

// A job tries once for all of its ranks, so that they come to the same decision. What the compiler
// has refused while a cache was prepared is left to the next preparation, so that no run pays for
// it.
bool Steps::stands(const Failure& failure, const Tries& tries) const {
    if (tries.variables != this_try_.variables) return false;
    if (!may_pass(failure)) return true;
    if (this_try_.was_prepared) return tries.last_run == this_try_.last_run;
    if (tries.was_prepared) return failure.reason.code == ReasonCode::build_failed;
    return tries.is_like(this_try_) &&
           (tries.count >= max_tries || tries.last_run == this_try_.last_run);
}

bool Steps::is_out_of_time() const {
    if (!deadline_) throw NotCached{};
    if (is_called_off()) throw CalledOff{};
    return milliseconds() >= deadline_->at_ms;
}

// The holder may have been stopped, as by a debugger. After half of the timeout one other process
// takes over, under a second lease, and the rest wait for either.
Cache::Lease Steps::lease_or_pause(const Hash& key, double waited_ms) {
    Cache::Lease lease = cache().try_lease(key);
    std::atomic<bool>& has_stalled = module_.host.other_rank_has_stalled;
    if (!lease && waited_ms >= kernel_.settings.rebuild.timeout_seconds * 500.0 &&
        !has_stalled.exchange(true)) {
        module_.note({.reason = "rank_stalled",
                      .detail = fmt::format("waited {:.1f} s for another process to build this "
                                            "kernel; from now on a second one may build beside it",
                                            waited_ms / 1e3),
                      .name = kernel_.name});
    }
    if (!lease && has_stalled) lease = cache().try_lease(Hash(key).add("second"));
    const timespec pause = to_timespec(10);
    if (!lease) nanosleep(&pause, nullptr);
    return lease;
}

}  // namespace zeshim::engine
