#include "policies/choice/launch_fit.hpp"

#include <algorithm>

#include "base/bytes.hpp"

namespace zeshim {
namespace {

bool takes_changes(const LaunchLimits& limits, const LaunchShape& launch) {
    const LaterChanges& later = launch.later;
    if (later.kernel) return false;
    if ((launch.needs_residency || limits.needs_residency) &&
        (later.group_count || later.group_size || later.arguments)) {
        return false;
    }
    if (later.group_size && !limits.takes_every_group) return false;
    return !later.arguments || !limits.local_argument_room;
}

double product(const std::array<std::uint32_t, 3>& sides) {
    return static_cast<double>(sides[0]) * sides[1] * sides[2];
}

}  // namespace

std::uint64_t local_room_for(std::uint64_t bytes) { return round_up(bytes, 128); }

bool has_local_room(const LaunchLimits& limits, std::uint64_t local_argument_bytes) {
    return !limits.local_argument_room || local_argument_bytes <= *limits.local_argument_room;
}

bool fits(const LaunchLimits& limits, const LaunchShape& launch) {
    const bool takes_group = launch.group_items ? *launch.group_items <= limits.max_group_items
                                                : limits.takes_default_group;
    return takes_group && has_local_room(limits, launch.local_argument_bytes) &&
           takes_changes(limits, launch);
}

bool keeps_residency(const Residency& residency, const std::array<std::uint32_t, 3>& groups,
                     bool groups_wait) {
    if (residency.rebuild && product(groups) <= *residency.rebuild) return true;
    return !groups_wait && residency.original && product(groups) > *residency.original;
}

std::array<std::uint32_t, 3> shrink_group(std::array<std::uint32_t, 3> group,
                                          std::uint32_t max_items) {
    while (product(group) > std::max(max_items, 1U)) {
        std::uint32_t& longest = *std::ranges::max_element(group);
        std::uint32_t factor = 2;
        while (longest % factor != 0) ++factor;
        longest /= factor;
    }
    return group;
}

}  // namespace zeshim
