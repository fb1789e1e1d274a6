#pragma once

#include "cli/commands/explain/builds.hpp"

namespace zeshim::cli {

// Tells private accesses by array, and all accesses by SPIR-V function where there are no lines.
// The kernel is built once more for that, with labels, and gets neither if its code then differs.
void add_functions_and_arrays(const KernelRow& row, const std::string& cache_dir, Builds& builds);

}  // namespace zeshim::cli
