#include "analysis/occupancy.hpp"

#include <algorithm>
#include <array>

namespace zeshim {

std::string_view code_of(Limit limit) {
    return std::array{"none", "registers", "local_memory", "group_size"}.at(std::size_t(limit));
}

std::string_view name_of(Limit limit) {
    return std::array{"nothing", "registers", "local memory", "group size"}.at(std::size_t(limit));
}

std::uint64_t local_bytes_of(const KernelRow& row, const Figures& build) {
    return std::uint64_t{build.local_bytes.value_or(0)} + row.launches.max_local_argument_bytes;
}

DeviceInfo info_of(const log::Device& device) {
    return {.family = device.device,
            .pci_id = device.device_id,
            .simd_widths = device.simd_widths,
            .threads_per_eu = device.threads_per_eu,
            .eus_per_subslice = device.eus_per_subslice,
            .max_local_bytes = device.max_local_bytes,
            .hardware_threads = device.hardware_threads};
}

std::optional<Occupancy> occupancy_of(const KernelRow& row, const Figures& build,
                                      const log::Device* device) {
    if (device == nullptr) return std::nullopt;
    // Larger groups than a build takes go to the original. Moved arrays are made for its largest.
    const bool has_moved_arrays = build.local_bytes > row.record.before.local_bytes;
    const std::uint32_t unseen = has_moved_arrays ? build.max_group_items.value_or(0) : 0;
    const std::uint64_t items =
        std::min(row.group_items().value_or(unseen), build.max_group_items.value_or(UINT32_MAX));
    return occupancy(info_of(*device), build, items, row.launches.max_local_argument_bytes);
}

std::optional<DeviceLoad> greatest_load(const KernelRow& row, const log::Device* device) {
    if (!row.is_rebuilt() || device == nullptr || device->hardware_threads == 0)
        return std::nullopt;
    const Figures& build = row.record.after;
    std::optional<DeviceLoad> greatest;
    for (const log::GroupCount& group : row.launches.groups) {
        const std::uint64_t items = group.x == 0 ? row.group_items().value_or(0)
                                                 : std::uint64_t{group.x} * group.y * group.z;
        if (group.max_groups == 0 || items > build.max_group_items.value_or(UINT32_MAX)) continue;
        const auto resident =
            resident_groups(info_of(*device), build, items, row.launches.max_local_argument_bytes);
        if (!resident) return std::nullopt;
        if (!greatest || std::uint64_t{group.max_groups} * greatest->resident_groups >
                             std::uint64_t{greatest->groups} * *resident)
            greatest = DeviceLoad{items, group.max_groups, *resident};
    }
    return greatest;
}

}  // namespace zeshim
