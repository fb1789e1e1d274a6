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

// As much of the device as occupancy and advice depend on.
DeviceInfo info_of(const log::Device& device);

// For one build of the kernel at the largest group seen; with no group known, by registers alone.
std::optional<Occupancy> occupancy_of(const KernelRow& row, const Figures& build,
                                      const log::Device* device);

inline std::optional<Occupancy> occupancy_of(const KernelRow& row, const log::Device* device) {
    return occupancy_of(row, row.launched(), device);
}

// For one group: the build's own, and the most that a launch asked for in its arguments.
std::uint64_t local_bytes_of(const KernelRow& row, const Figures& build);

// A launch of a rebuilt kernel, against how much of it the device runs at once.
struct DeviceLoad {
    std::uint64_t group_items = 0;
    std::uint32_t groups = 0;
    std::uint32_t resident_groups = 0;

    bool fills_device() const { return groups > resident_groups; }
};

// Returns the launch that asks the most of the rebuild. It is empty if the logs tell of none.
std::optional<DeviceLoad> greatest_load(const KernelRow& row, const log::Device* device);

}  // namespace zeshim
