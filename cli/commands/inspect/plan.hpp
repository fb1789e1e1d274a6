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

}  // namespace zeshim::cli
