#pragma once

#include <set>
#include <string>
#include <vector>

#include "analysis/job.hpp"

namespace zeshim {

// Whose records count. An empty member excludes nobody.
struct ProcessFilter {
    std::set<std::string> runs;
    RankSet ranks;
    std::string app;              // a glob
    bool with_timelines = false;  // whose memory follows the number of spans
};

// Memory follows the number of distinct kernels, not of records. What cannot be read is listed in
// Job::skipped; only a newer format version throws.
Job merge_logs(const std::vector<std::string>& files, const ProcessFilter& filter = {});

}  // namespace zeshim
