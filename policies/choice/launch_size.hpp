// The sizes of launches. A build with fewer threads loses only where a launch needs more threads
// than the device then holds, so the best build can differ from one size to the next.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace zeshim {

// The group counts for which a choice of build holds. A range fits in one atomic word.
struct alignas(8) GroupRange {
    std::uint32_t least = 0;
    std::uint32_t most = UINT32_MAX;

    bool contains(std::uint64_t groups) const { return groups >= least && groups <= most; }
};

struct LaunchSize {
    std::uint64_t group_items = 1;
    std::uint32_t groups = 0;

    std::uint64_t items() const { return group_items * groups; }

    // Returns the group counts that, at this group size, make at least `first` work-items and fewer
    // than `end`.
    GroupRange range(std::uint64_t first, std::uint64_t end) const {
        const auto groups_for = [&](std::uint64_t count) {
            return static_cast<std::uint32_t>(
                std::min<std::uint64_t>(count / group_items, UINT32_MAX));
        };
        return {first == 0 ? 0 : groups_for(first - 1) + 1, groups_for(end - 1)};
    }
};

// Caps the product at the most that a GroupRange holds. A larger count would change no choice.
inline std::uint32_t total_groups(std::uint32_t x, std::uint32_t y, std::uint32_t z) {
    const std::uint64_t plane = std::min<std::uint64_t>(std::uint64_t{x} * y, UINT32_MAX);
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(plane * z, UINT32_MAX));
}

// Returns a launch's size class, which is its number of work-items rounded down to a power of two.
inline std::uint64_t size_class_of(std::uint64_t items) { return std::bit_floor(items); }

}  // namespace zeshim
