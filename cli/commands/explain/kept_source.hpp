// Makes builds of a kernel that the run did not make, from the SPIR-V that the cache keeps.
#pragma once

#include <memory>

#include "analysis/job.hpp"
#include "cli/commands/inspect/inspection.hpp"

namespace zeshim::cli {

// Returns the kernel cut out of its module, and then the whole module if that holds other kernels,
// since they can change its code. The list is empty if the cache has no SPIR-V for the kernel.
std::vector<ModuleSource> kept_sources(const KernelRow& row, const std::string& cache_dir);

// Returns a request to build the row's kernel quietly, for the row's device and group size.
InspectionRequest request_like(const KernelRow& row);
// Returns null if the row's device cannot be simulated.
std::unique_ptr<Inspection> build_again(ModuleSource source, const KernelRow& row,
                                        const InspectionRequest& request);

// Makes the builds that the row's untried keys would give, and adds them to the row. Adds nothing
// if the kernel compiles differently here than it did in the run.
void explore_cures(KernelRow& row, const std::string& cache_dir);

}  // namespace zeshim::cli
