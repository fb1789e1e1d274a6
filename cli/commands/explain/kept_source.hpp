// Builds of one kernel that a run has not made, from the SPIR-V that the cache keeps.
#pragma once

#include <memory>

#include "analysis/job.hpp"
#include "cli/commands/inspect/inspection.hpp"

namespace zeshim::cli {

// Returns the kernel cut out of its module, and then the whole module if that holds more, since the
// other kernels can change its code. There are none if the cache has no SPIR-V for it.
std::vector<ModuleSource> kept_sources(const KernelRow& row, const std::string& cache_dir);

// Returns a request to build it quietly, on the row's device and for its groups.
InspectionRequest request_like(const KernelRow& row);
// The result is null if that device cannot be simulated.
std::unique_ptr<Inspection> build_again(ModuleSource source, const KernelRow& row,
                                        const InspectionRequest& request);

// Builds what the row's untried keys would give, and adds those builds to the row. It gets none
// if the kernel comes out otherwise here than it did in the run.
void explore_cures(KernelRow& row, const std::string& cache_dir);

}  // namespace zeshim::cli
