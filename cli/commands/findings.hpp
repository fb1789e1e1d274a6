#pragma once

#include "analysis/selection.hpp"
#include "cli/commands/input.hpp"
#include "cli/commands/inspect.hpp"

// The kernels that `check` and `diff` judge, from any input that has or gives their figures.
namespace zeshim::cli {

struct FindingsRequest {
    KernelFilter filter;
    bool as_built = false;
    FileInput files;  // how to build files; their paths come from the LogInput
};

struct Findings {
    Job job;
    KernelFilter filter;  // the part of the request's filter that is still to be applied
    bool is_baseline = false;
};

// The paths must be all logs, all JSON reports and baselines, or all files to build.
Findings load_findings(const LogInput& input, const FindingsRequest& request);

}  // namespace zeshim::cli
