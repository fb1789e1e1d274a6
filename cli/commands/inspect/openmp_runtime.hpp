#pragma once

#include "cli/commands/inspect/inputs.hpp"

namespace zeshim::cli {

// OpenMP's runtime of 2025 adds an option to each image, and links its own libraries to an image
// that calls them. This function does both if LD_LIBRARY_PATH leads to that runtime.
void add_openmp_runtime(InputModule& module);

}  // namespace zeshim::cli
