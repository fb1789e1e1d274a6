#pragma once

#include <exception>
#include <utility>

#include "engine/host.hpp"
#include "engine/scheduler.hpp"
#include "shim/log/log_file.hpp"
#include "shim/log/timeline.hpp"
#include "shim/own_work.hpp"

namespace zeshim {

// The process's configuration and log. The Runtime is made at the first Level Zero call and never
// destroyed, because hooks run before the shim's constructors and after its destructors.
struct Runtime final : engine::Host {
    void log_note(const log::Note& note) override { log.write(note); }
    bool log_pending(const log::Pending& kernel) override;
    void log_kernel(const log::Kernel& kernel, std::span<const log::Candidate> tried,
                    engine::Repeat repeat) override;
    void log_race(const log::Race& race) override;
    void log_span(const log::Span& span) override { timeline.add(span); }

    bool timing = false;  // some launch may be timed, so lists and events are tracked
    bool traces_launches = false;
    LogFile log;
    Timeline timeline{log};
};

// Returns whether ZESHIM_DISABLE was on at the first call.
bool disabled() noexcept;

// Returns false if the shim is disabled or could not start; then every call passes through.
bool start_runtime() noexcept;

bool has_started() noexcept;
// Requires that the runtime has started.
Runtime& runtime() noexcept;

void log_failure(const char* what, const std::exception& error) noexcept;

// Runs the shim's own work. If the work throws, logs the failure and returns false.
template <typename Work>
bool guarded(const char* what, Work&& work) noexcept {
    const OwnWork scope;
    try {
        std::forward<Work>(work)();
        return true;
    } catch (const std::exception& error) {
        log_failure(what, error);
        return false;
    }
}

// Returns this process's scheduler. A forked child gets one of its own.
const std::shared_ptr<engine::Scheduler>& scheduler();

// Ends all searches and races at exit, so that every kernel that was created has its record.
void finish_searches(engine::AtExit searches) noexcept;

}  // namespace zeshim
