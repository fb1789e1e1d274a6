#pragma once

#include "analysis/job.hpp"
#include "cli/commands/inspect/plan.hpp"
#include "cli/process/folders.hpp"

namespace zeshim::cli {

struct InspectionRequest {
    std::vector<std::string> devices;
    std::vector<std::string> kernels;  // globs; none is all
    std::string build_options;
    std::string app;                       // as rules see it
    std::vector<std::string> assignments;  // over the configuration in force
    bool is_silent = false;                // about progress and failures
};

// Builds modules and creates their kernels through the shim, as an application would.
class Inspection {
public:
    Inspection(const std::vector<InputModule>& modules, InspectionRequest request);

    Job job() const;
    bool failed() const { return failed_; }
    // A cache of its own, which holds the builds for as long as this lives.
    std::string cache_dir() const { return folder_.path() + "/cache"; }

private:
    void build(const DevicePlan& plan, std::size_t first, std::size_t end);

    InspectionRequest request_;
    TempFolder folder_;
    std::vector<std::string> logs_;
    bool failed_ = false;
};

}  // namespace zeshim::cli
