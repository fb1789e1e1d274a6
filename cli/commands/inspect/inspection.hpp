#pragma once

#include "analysis/job.hpp"
#include "cli/commands/inspect/plan.hpp"
#include "cli/process/folders.hpp"

namespace zeshim::cli {

ZESHIM_NAMED_ENUM(InspectionPurpose,
                  decide,   // decide as a run would
                  explore,  // also build what the keys that are off would give
                  list)     // read code only where the driver's figures do not tell enough

struct InspectionRequest {
    std::vector<std::string> devices;
    std::vector<std::string> kernels;  // globs; empty means all kernels
    std::string build_options;
    std::string app;                       // the program name that rules match
    std::vector<std::string> assignments;  // applied over the configuration in force
    // A silent inspection reports neither progress nor failures, and never changes the driver.
    bool is_silent = false;
    InspectionPurpose purpose = InspectionPurpose::decide;

    // The remaining fields are for filling a cache. Each module is then built under its own
    // program's name, unless `app` gives a name.
    std::string cache_dir;
    Shard shard;
    std::size_t cores = 1;
};

// Builds modules and creates their kernels through the shim, as an application would. Throws
// MoveToStack if the system's driver will not do, and there is another.
class Inspection {
public:
    Inspection(const std::vector<InputModule>& modules, InspectionRequest request);

    Job job() const;
    bool failed() const { return failed_; }
    // If the request names no cache, a temporary cache is used, which lasts as long as this object.
    const std::string& cache_dir() const { return request_.cache_dir; }

private:
    InspectionRequest request_;
    TempFolder folder_;
    bool failed_ = false;
};

}  // namespace zeshim::cli
