#pragma once

#include "cli/commands/inspect/inspection.hpp"
#include "cli/commands/inspect/progress.hpp"

namespace zeshim::cli {

// A range of consecutive builds of one plan, all made under the same program name.
struct Batch {
    const DevicePlan* plan = nullptr;
    std::size_t first = 0;
    std::size_t end = 0;
    std::string app;
};

// The results are ordered from best to worst. Each value also serves as a process's exit status.
enum class BatchResult : std::uint8_t {
    built = 0,
    failed = 2,
    lacks_driver,  // the driver is missing or too old, and there is no other
    needs_spare_driver,
};

// Makes the builds in child processes, and reports failures on stderr. The paths of their logs
// start with `log_stem`.
BatchResult build_batch(const Batch& batch, const InspectionRequest& request, Progress& progress,
                        const std::string& log_stem);

}  // namespace zeshim::cli
