#pragma once

#include "engine/build_cache.hpp"
#include "engine/trials.hpp"

// The search for a kernel's best sibling. It goes in rounds of one build each, so that kernels of a
// module can share one, and part again.
namespace zeshim::engine {

// Where one kernel's search stands.
struct Progress {
    Decision decision;
    Cached cached = Cached::trusted;
    bool has_begun = false;
    bool is_finished = false;
    bool builds_alone = false;  // a shared build has failed, for which any kernel may be to blame
    double spent_ms = 0;        // of rebuild.timeout_seconds
    std::optional<FileLock> lease;
};

// Finishes those that need no build, and returns the ones that can share the next. It calls `pause`
// for as long as other processes are building all of them.
std::vector<Progress*> begin_round(Module& module, std::span<Progress* const> batch,
                                   const std::function<void()>& pause = pause_for_other_rank);

// Builds the group's next recipe. A lone kernel that its first build has not cured gets up to
// `width` recipes at once, with the result that it would have got from one at a time.
// Throws NoWorker.
void run_round(const BuildSite& site, std::span<Progress* const> group, std::size_t width);

}  // namespace zeshim::engine
