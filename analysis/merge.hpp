#pragma once

#include <set>
#include <string>
#include <vector>

#include "analysis/job.hpp"

namespace zeshim {

// Selects the processes whose records count. An empty member excludes no process.
struct ProcessFilter {
    std::set<std::string> runs;
    RankSet ranks;
    std::string app;              // a glob
    bool with_timelines = false;  // timelines take memory for every span
};

// Memory use grows with the number of distinct kernels, not of records. What cannot be read is
// listed in Job::skipped; only a newer format version throws.
Job merge_logs(const std::vector<std::string>& files, const ProcessFilter& filter = {});

}  // namespace zeshim
