#pragma once

#include "cli/commands/explain/builds.hpp"

namespace zeshim::cli {

// Attributes private accesses to their arrays and, if the code has no source lines, all accesses to
// their SPIR-V functions. This takes one more build of the kernel, with labels, which is not used
// if its code differs.
void add_functions_and_arrays(const KernelRow& row, const std::string& cache_dir, Builds& builds);

}  // namespace zeshim::cli
