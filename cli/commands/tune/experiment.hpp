#pragma once

#include "cli/commands/tune/runner.hpp"
#include "cli/commands/tune/samples.hpp"

namespace zeshim::cli {

struct Measurements {
    TunedKernels kernels;  // those that spill and were launched
    std::vector<log::Device> devices;
    std::vector<const Policy*> failed;  // the application did not succeed under these
};

// First one run in which the builds race. For kernels that this leaves open, one run for each
// policy, to find the builds that it gives and to warm the caches. Then `repeats` rounds over the
// policies that give a build of their own, in rotating order.
Measurements measure(Runner& runner, const Config& config, unsigned repeats);

}  // namespace zeshim::cli
