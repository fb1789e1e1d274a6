#pragma once

#include <string>
#include <vector>

#include "cli/analysis/job.hpp"

namespace zeshim::cli {

// Sentences drawn from the kernel's own figures. None unless it still spills.
std::vector<std::string> advice_for(const KernelRow& row, const log::Device* device);

}  // namespace zeshim::cli
