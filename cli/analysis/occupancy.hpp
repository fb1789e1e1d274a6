#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/analysis/job.hpp"

namespace zeshim::cli {

enum class Limit : std::uint8_t { none, registers, local_memory, group_size };

std::string_view code_of(Limit limit);  // "local_memory"
std::string_view name_of(Limit limit);  // "local memory"

// The share of a subslice's hardware threads that whole groups of this kernel can fill.
struct Occupancy {
    double share = 0;
    Limit limit = Limit::none;
};

// For one build of the kernel at the largest group seen; with no group known, by registers alone.
// An estimate: it takes a subslice to have as much local memory as one group may use.
std::optional<Occupancy> occupancy_of(const KernelRow& row, const Figures& build,
                                      const log::Device* device);

inline std::optional<Occupancy> occupancy_of(const KernelRow& row, const log::Device* device) {
    return occupancy_of(row, row.launched(), device);
}

// For one group: the build's own, and the most that a launch asked for in its arguments.
std::uint64_t local_bytes_of(const KernelRow& row, const Figures& build);

std::string occupancy_text(const std::optional<Occupancy>& occupancy);  // "50%" or "?"

}  // namespace zeshim::cli
