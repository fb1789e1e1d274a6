#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "analysis/job.hpp"
#include "policies/choice/occupancy.hpp"

namespace zeshim {

using Limit = Occupancy::Limit;

std::string_view code_of(Limit limit);  // "local_memory"
std::string_view name_of(Limit limit);  // "local memory"

// Fills in only the fields that occupancy and advice depend on.
DeviceInfo info_of(const log::Device& device);

// Returns the build's occupancy at the largest group size seen. If no group size is known, only the
// registers count.
std::optional<Occupancy> occupancy_of(const KernelRow& row, const Figures& build,
                                      const log::Device* device);

inline std::optional<Occupancy> occupancy_of(const KernelRow& row, const log::Device* device) {
    return occupancy_of(row, row.launched(), device);
}

// Returns one group's local memory: the build's own, plus the most that any launch asked for in its
// arguments.
std::uint64_t local_bytes_of(const KernelRow& row, const Figures& build);

// The size of one launch of a rebuilt kernel, and how many of its groups the device holds at once.
struct DeviceLoad {
    std::uint64_t group_items = 0;
    std::uint32_t groups = 0;
    std::uint32_t resident_groups = 0;

    bool fills_device() const { return groups > resident_groups; }
};

// Returns the launch that is largest in proportion to what the device holds of the rebuild, or
// nothing if the logs do not tell.
std::optional<DeviceLoad> greatest_load(const KernelRow& row, const log::Device* device);

}  // namespace zeshim
