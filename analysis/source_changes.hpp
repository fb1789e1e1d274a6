#pragma once

#include "analysis/job.hpp"

namespace zeshim {

// Returns sentences on how a rebuilt kernel gets all of its cure without zeshim, in the kernel's
// own language. What is to be typed stands in backquotes. Returns no sentence if the kernel's
// launches would then fail, or if only zeshim can make the build.
std::vector<std::string> source_changes(const KernelRow& row, const Job& job);

}  // namespace zeshim
