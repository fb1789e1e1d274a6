#pragma once

#include "cli/commands/inspect/inspection.hpp"
#include "cli/commands/inspect/progress.hpp"

namespace zeshim::cli {

// Some builds of one plan that follow each other, and have one program's name.
struct Batch {
    const DevicePlan* plan = nullptr;
    std::size_t first = 0;
    std::size_t end = 0;
    std::string app;
};

// From the best to the worst. Each is also a process's exit status.
enum class BatchResult : std::uint8_t {
    built = 0,
    failed = 2,
    lacks_driver,  // the driver is missing or too old, and there is no other
    needs_spare_driver,
};

// Makes the builds in child processes, and gives their logs paths that start with `log_stem`. It
// says what fails.
BatchResult build_batch(const Batch& batch, const InspectionRequest& request, Progress& progress,
                        const std::string& log_stem);

}  // namespace zeshim::cli
