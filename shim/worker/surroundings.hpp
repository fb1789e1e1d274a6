#pragma once

#include <string>
#include <vector>

#include "engine/job.hpp"
#include "policies/device.hpp"

namespace zeshim {

// The environment and the working directory, which steer the driver and its compiler. Both read
// them only once, so later changes must not reach a rebuild either.
struct Surroundings {
    std::vector<std::string> environment;
    std::string directory;  // empty if it is gone

    // Returns the variables, and the lines of the driver's files, that may change the compiled
    // code.
    std::vector<std::string> compiler_variables() const;
    // Returns a worker's variables. `root_index` is the place of the application's device in its
    // driver's list.
    std::vector<std::string> for_worker(const engine::Job& job, const DeviceInfo& device,
                                        std::optional<std::size_t> root_index) const;
};

// These record the surroundings: at the first call after the driver has started, and at the first
// module, which starts the compiler. Later calls change nothing.
void note_driver_start();
void note_compiler_start();

// Returns the compiler's variables as the compiler saw them, and the rest as the driver saw it.
Surroundings build_surroundings();

}  // namespace zeshim
