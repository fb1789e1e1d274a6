#pragma once

#include "cli/commands/tune/contest.hpp"
#include "cli/commands/tune/runner.hpp"

namespace zeshim::cli {

struct Measurements {
    TunedKernels kernels;  // those that spill and were launched
    std::vector<log::Device> devices;
    std::vector<std::string> failed;  // the builds under which the application did not succeed
};

// First comes one run in which the builds race. For kernels that this leaves open, one run finds
// their groups and one their builds. Then come `repeats` rounds over those builds, in rotating
// order.
Measurements measure(Runner& runner, const Config& config, unsigned repeats);

}  // namespace zeshim::cli
