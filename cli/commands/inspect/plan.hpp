#pragma once

#include <optional>

#include "cli/commands/inspect/inputs.hpp"
#include "cli/process/simulation.hpp"

// Which modules are built for which device, and from what.
namespace zeshim::cli {

struct PlannedBuild {
    std::string label;  // for progress and errors
    const InputModule* module = nullptr;
    std::vector<const InputModule*> libraries;  // that export what it imports
    // The part of its kernels that is to be built, as shares of their list.
    double from = 0;
    double to = 1;

    bool covers(std::size_t kernel, std::size_t kernels) const;

    // With the options that its runtime would give on that family, and then these.
    ModuleSource source(const std::string& family, const std::string& options) const;
};

struct DevicePlan {
    std::optional<SimulatedDevice> device;  // none: the machine's first GPU
    std::vector<PlannedBuild> builds;
};

// With no device named, each module goes to those that it is for. `kernels` are globs, of which a
// module must be able to match one.
std::vector<DevicePlan> plan_builds(const std::vector<InputModule>& modules,
                                    const std::vector<std::string>& devices,
                                    const std::vector<std::string>& kernels);

// One of `count` equal parts of the work.
struct Shard {
    std::uint32_t index = 0;
    std::uint32_t count = 1;
};

// Keeps the shard's part of the kernels, by the size of their code. A large module is shared out
// among several shards.
void narrow_to_shard(std::vector<DevicePlan>& plans, const Shard& shard);

}  // namespace zeshim::cli
