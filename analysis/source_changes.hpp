#pragma once

#include "analysis/job.hpp"

namespace zeshim {

// What gives a rebuilt kernel its cure without zeshim: a line for each language that it may be
// written in, and one for what no source can say.
std::vector<std::string> source_changes(const KernelRow& row);

}  // namespace zeshim
