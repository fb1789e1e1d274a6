#pragma once

#include <cstdint>
#include <limits>

#include "formats/figures.hpp"

namespace zeshim::native {

// The memory that a binary asks for each hardware thread, in bytes.
struct Scratch {
    std::uint32_t first_slot = 0;   // spills
    std::uint32_t second_slot = 0;  // private arrays
    std::uint32_t global = 0;       // private arrays that are not in scratch space
    bool global_is_per_item = false;

    // Both functions need `figures.simd` to be set first.
    std::uint64_t global_bytes(const Figures& figures) const {
        return std::uint64_t{global} * (global_is_per_item ? figures.simd.value_or(1) : 1);
    }

    // Sets the spill and private sizes as zeKernelGetProperties reports them.
    void fill(Figures& figures) const {
        const std::uint64_t private_bytes = second_slot != 0 ? second_slot : global_bytes(figures);
        figures.spill_bytes = first_slot;
        if (private_bytes <= std::numeric_limits<std::uint32_t>::max()) {
            figures.private_bytes = static_cast<std::uint32_t>(private_bytes);
        }
    }
};

}  // namespace zeshim::native
