#pragma once

#include <array>
#include <cstdint>
#include <optional>

// Which launches a rebuild can take. The rest run the original.
namespace zeshim {

struct LaunchLimits {
    std::uint32_t max_group_items = 0;
    // Empty where the build leaves local arguments as much room as the original does.
    std::optional<std::uint32_t> local_argument_room;
    bool takes_default_group = false;  // that of a kernel whose group size was never set
    bool takes_every_group = false;    // that the original takes
    // The kernel's groups may wait for each other, and the build holds fewer than the original.
    bool needs_residency = false;
};

// What the application may still change in a launch that it has recorded.
struct LaterChanges {
    bool kernel = false;
    bool group_size = false;
    bool group_count = false;
    bool arguments = false;
};

struct LaunchShape {
    std::optional<std::uint64_t> group_items;  // empty if never set
    std::uint64_t local_argument_bytes = 0;    // the sum of `local_room_for` each
    bool needs_residency = false;              // the application may count on its groups' residency
    LaterChanges later;
};

// Each piece of local memory may start at the alignment of the widest vector.
std::uint64_t local_room_for(std::uint64_t bytes);

bool has_local_room(const LaunchLimits& limits, std::uint64_t local_argument_bytes);
bool fits(const LaunchLimits& limits, const LaunchShape& launch);

// How many groups each build can hold at once, where the driver tells.
struct Residency {
    std::optional<std::uint32_t> original;
    std::optional<std::uint32_t> rebuild;
};

// For a launch that needs residency. `groups_wait` says that it is cooperative, or that its code
// shows a wait. Any other may still be a persistent kernel with a barrier of its own, unless it is
// too large for the original as well.
bool keeps_residency(const Residency& residency, const std::array<std::uint32_t, 3>& groups,
                     bool groups_wait);

// A group within the limit, each side of which divides that of `group`, and so the global size.
std::array<std::uint32_t, 3> shrink_group(std::array<std::uint32_t, 3> group,
                                          std::uint32_t max_items);

}  // namespace zeshim
