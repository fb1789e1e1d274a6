#pragma once

#include "analysis/job.hpp"
#include "cli/commands/inspect/plan.hpp"
#include "cli/process/folders.hpp"

namespace zeshim::cli {

ZESHIM_NAMED_ENUM(InspectionPurpose,
                  decide,   // as a run would
                  explore,  // and also build what keys that are off would give
                  list)     // and read only the code whose figures the driver cannot give

struct InspectionRequest {
    std::vector<std::string> devices;
    std::vector<std::string> kernels;  // globs; none is all
    std::string build_options;
    std::string app;                       // as rules see it
    std::vector<std::string> assignments;  // over the configuration in force
    bool is_silent = false;  // about progress and failures, and it keeps to this driver
    InspectionPurpose purpose = InspectionPurpose::decide;

    // The rest is for filling a cache. Each module then has its own program's name, unless `app`
    // gives one.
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
    // Without one in the request it has a cache of its own, for as long as this lives.
    const std::string& cache_dir() const { return request_.cache_dir; }

private:
    InspectionRequest request_;
    TempFolder folder_;
    bool failed_ = false;
};

}  // namespace zeshim::cli
