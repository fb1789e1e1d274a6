#pragma once

#include "cli/commands/explain/builds.hpp"

namespace zeshim::cli {

// For builds that spill and have no lines: tells their accesses by SPIR-V function. A kernel of
// several functions is built once more for that, and gets none if its code then differs.
void add_functions(const KernelRow& row, const std::string& cache_dir, Builds& builds);

}  // namespace zeshim::cli
