#pragma once

#include "formats/figures.hpp"
#include "policies/device.hpp"

namespace zeshim {

// The share of a subslice's hardware threads that whole groups of a kernel can fill.
struct Occupancy {
    enum class Limit : std::uint8_t { none, registers, local_memory, group_size };

    double share = 0;
    Limit limit = Limit::none;
};

// Returns what the driver sets aside for a group that needs this much local memory.
std::uint64_t allotted_local_bytes(const DeviceInfo& device, std::uint64_t bytes);

// If `group_items` is 0, only the registers limit the occupancy.
std::optional<Occupancy> occupancy(const DeviceInfo& device, const Figures& build,
                                   std::uint64_t group_items, std::uint64_t local_argument_bytes);

// Returns how many such groups the whole device holds at once, if the figures tell.
std::optional<std::uint32_t> resident_groups(const DeviceInfo& device, const Figures& build,
                                             std::uint64_t group_items,
                                             std::uint64_t local_argument_bytes);

}  // namespace zeshim
