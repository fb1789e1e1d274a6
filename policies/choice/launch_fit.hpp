#pragma once

#include <array>
#include <cstdint>
#include <optional>

// Decides which launches a rebuild can take. The rest run the original.
namespace zeshim {

struct LaunchLimits {
    std::uint32_t max_group_items = 0;
    // Empty where the build leaves local arguments as much room as the original does.
    std::optional<std::uint32_t> local_argument_room;
    // The build takes the group that a kernel has when its group size was never set.
    bool takes_default_group = false;
    // The build takes every group that the original takes.
    bool takes_every_group = false;
    // The kernel's groups may wait for each other, and the build holds fewer of them at once than
    // the original.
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
    std::uint64_t local_argument_bytes = 0;    // `local_room_for`, summed over the arguments
    bool needs_residency = false;              // the application may count on its groups' residency
    LaterChanges later;
};

// Rounds up, since each piece of local memory may start at the alignment of the widest vector.
std::uint64_t local_room_for(std::uint64_t bytes);

bool has_local_room(const LaunchLimits& limits, std::uint64_t local_argument_bytes);
bool fits(const LaunchLimits& limits, const LaunchShape& launch);

// How many groups each build can hold at once, where the driver tells.
struct Residency {
    std::optional<std::uint32_t> original;
    std::optional<std::uint32_t> rebuild;
};

// Returns whether a launch that needs residency may run the rebuild. `groups_wait` means that the
// launch is cooperative, or that its code shows a wait. Any other launch may still be a persistent
// kernel with its own barrier, unless it is too large for the original as well.
bool keeps_residency(const Residency& residency, const std::array<std::uint32_t, 3>& groups,
                     bool groups_wait);

// Returns a group within the limit. Each side divides that of `group`, and so the global size.
std::array<std::uint32_t, 3> shrink_group(std::array<std::uint32_t, 3> group,
                                          std::uint32_t max_items);

}  // namespace zeshim
