#pragma once

#include <optional>

#include "cli/commands/inspect/inputs.hpp"
#include "cli/process/simulation.hpp"

// Plans which modules are built for which device, and from what.
namespace zeshim::cli {

struct PlannedBuild {
    std::string label;  // for progress and errors
    const InputModule* module = nullptr;
    std::vector<const InputModule*> libraries;  // the modules that export what `module` imports
    // The range of the module's kernels to build, as fractions of their list.
    double from = 0;
    double to = 1;

    bool covers(std::size_t kernel, std::size_t kernels) const;

    // Returns the source with the options that its runtime would give on `family`, then `options`.
    ModuleSource source(const std::string& family, const std::string& options) const;
};

struct DevicePlan {
    std::optional<SimulatedDevice> device;  // empty means the machine's first GPU
    std::vector<PlannedBuild> builds;
};

// If no device is named, each module is planned for the devices that it was made for. A module is
// left out if none of its kernels can match the globs in `kernels`.
std::vector<DevicePlan> plan_builds(const std::vector<InputModule>& modules,
                                    const std::vector<std::string>& devices,
                                    const std::vector<std::string>& kernels);

// One of `count` equal parts of the work.
struct Shard {
    std::uint32_t index = 0;
    std::uint32_t count = 1;
};

// Keeps only the shard's part of the kernels, measured by the size of their code. A large module is
// divided among several shards.
void narrow_to_shard(std::vector<DevicePlan>& plans, const Shard& shard);

}  // namespace zeshim::cli
