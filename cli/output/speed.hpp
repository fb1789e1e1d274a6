// The sections of a report that say whether a rebuild can be slower, and whether it was.
#pragma once

#include "cli/output/prose.hpp"

namespace zeshim::cli {

// Sorts the rebuilt kernels into those whose launches fit the device and those that fill it.
std::vector<Section::Item> launch_sizes(const Report& report);

// Returns each race's verdict, and the times behind it.
std::vector<Section::Item> races(const Report& report);

}  // namespace zeshim::cli
