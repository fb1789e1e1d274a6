#pragma once

#include <string>
#include <vector>

#include "engine/job.hpp"
#include "policies/device.hpp"

namespace zeshim {

// The environment and the working directory, which steer the driver and its compiler. Each reads
// them once, so later changes must not reach a rebuild either.
struct Surroundings {
    std::vector<std::string> environment;
    std::string directory;  // empty if it is gone

    // The variables, and the lines of the driver's files, that may change what a source compiles
    // to.
    std::vector<std::string> compiler_variables() const;
    // Returns a worker's variables. `root_index` is the place of the application's device in its
    // driver's list.
    std::vector<std::string> for_worker(const engine::Job& job, const DeviceInfo& device,
                                        std::optional<std::size_t> root_index) const;
};

// For the first call after the driver has started, and for the first module, at which the compiler
// does. Later calls change nothing.
void note_driver_start();
void note_compiler_start();

// The compiler's variables as it saw them, and all else as the driver did.
Surroundings build_surroundings();

}  // namespace zeshim
