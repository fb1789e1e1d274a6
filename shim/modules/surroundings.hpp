#pragma once

#include <string>
#include <vector>

#include "base/hash.hpp"

namespace zeshim {

// The environment and the working directory, which steer the driver and its compiler. Both read
// them once, so later changes must not reach a rebuild either.
struct Surroundings {
    std::vector<std::string> environment;
    std::string directory;  // empty if it is gone

    // Of the variables and files that may change what a source compiles to.
    Hash hash() const;
};

// As they were at the first call, which comes with the application's first module.
const Surroundings& first_surroundings();

}  // namespace zeshim
