#include "policies/choice/occupancy.hpp"

#include <algorithm>
#include <bit>

#include "base/bytes.hpp"

namespace zeshim {

// A power of two from 1 KiB on. After Xe-LP there are also 24, 48 and 96 KiB.
std::uint64_t allotted_local_bytes(const DeviceInfo& device, std::uint64_t bytes) {
    constexpr std::uint64_t kibibyte = 1024;
    if (bytes == 0) return 0;
    if (bytes > 128 * kibibyte) return round_up(bytes, 64 * kibibyte);
    const std::uint64_t power = std::bit_ceil(std::max(bytes, kibibyte));
    const std::uint64_t between = power / 4 * 3;
    return !is_xe_lp(device.family) && between >= 24 * kibibyte && bytes <= between ? between
                                                                                    : power;
}

std::optional<Occupancy> occupancy(const DeviceInfo& device, const Figures& build,
                                   std::uint64_t group_items, std::uint64_t local_argument_bytes) {
    using enum Occupancy::Limit;
    if (device.threads_per_eu == 0 || build.threads_per_eu.value_or(0) == 0) return std::nullopt;
    const std::uint64_t eus = std::max(device.eus_per_subslice, 1U);
    const std::uint64_t all_threads = eus * device.threads_per_eu;
    const std::uint64_t threads = std::min(eus * *build.threads_per_eu, all_threads);
    const auto filling = [&](std::uint64_t used, Occupancy::Limit limit) {
        return Occupancy{static_cast<double>(used) / static_cast<double>(all_threads), limit};
    };
    const Occupancy::Limit by_registers = threads < all_threads ? registers : none;

    const std::uint64_t simd = build.simd.value_or(0);
    if (group_items == 0 || simd == 0 || device.eus_per_subslice == 0) {
        return filling(threads, by_registers);
    }
    const std::uint64_t group_threads = std::min((group_items + simd - 1) / simd, threads);
    const std::uint64_t groups = threads / group_threads;
    const std::uint64_t local =
        allotted_local_bytes(device, build.local_bytes.value_or(0) + local_argument_bytes);
    if (local > 0 && device.max_local_bytes > 0) {
        const std::uint64_t fitting =
            std::max<std::uint64_t>(subslice_local_bytes(device) / local, 1);
        if (fitting < groups) return filling(fitting * group_threads, local_memory);
    }
    const std::uint64_t used = groups * group_threads;
    return filling(used, used < threads && by_registers == none ? group_size : by_registers);
}

std::optional<std::uint32_t> resident_groups(const DeviceInfo& device, const Figures& build,
                                             std::uint64_t group_items,
                                             std::uint64_t local_argument_bytes) {
    const auto filled = occupancy(device, build, group_items, local_argument_bytes);
    const std::uint64_t simd = build.simd.value_or(0);
    if (!filled || group_items == 0 || simd == 0) return std::nullopt;
    const auto threads = static_cast<std::uint64_t>(filled->share * device.hardware_threads);
    return static_cast<std::uint32_t>(threads / ((group_items + simd - 1) / simd));
}

}  // namespace zeshim
