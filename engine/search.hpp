#pragma once

#include "engine/sibling_search.hpp"

namespace zeshim::engine {

class Scheduler;

// One kernel's search, as those who wait for it see it.
class Search {
public:
    Search(const Scheduler& owner, std::shared_ptr<Module> module, Decision opened)
        : scheduler_(&owner),
          module_(std::move(module)),
          settings_(opened.kernel.settings),
          progress_{.decision = opened},
          decision_(std::move(opened)) {}

    // Null until the search is over.
    const Decision* decision() const { return phase_ == Phase::over ? &decision_ : nullptr; }
    bool launch_waits() const { return settings_.rebuild.wait == Wait::launch; }
    bool may_race() const { return settings_.rebuild.select != Select::by_cost; }
    bool answers_queries() const { return settings_.rebuild.queries == Queries::rebuilt; }
    // No worker can start, so it goes on only while a caller waits.
    bool needs_caller() const { return phase_ == Phase::needs_caller; }

private:
    friend class Scheduler;

    enum class Phase : std::uint32_t { queued, running, needs_caller, ending, over };

    const Scheduler* const scheduler_;
    const std::shared_ptr<Module> module_;
    const Settings settings_;

    std::atomic<Phase> phase_ = Phase::queued;  // changed under the scheduler's lock
    std::atomic<bool> is_awaited_ = false;
    Progress progress_;  // belongs to the thread that runs it
    Decision decision_;  // as it was opened, until the search ends
};

}  // namespace zeshim::engine
