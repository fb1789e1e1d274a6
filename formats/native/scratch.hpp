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

    // As zeKernelGetProperties reports them. `figures.simd` must be set first.
    void fill(Figures& figures) const {
        const std::uint64_t items = global_is_per_item ? figures.simd.value_or(1) : 1;
        const std::uint64_t private_bytes = second_slot != 0 ? second_slot : global * items;
        figures.spill_bytes = first_slot;
        if (private_bytes <= std::numeric_limits<std::uint32_t>::max()) {
            figures.private_bytes = static_cast<std::uint32_t>(private_bytes);
        }
    }
};

}  // namespace zeshim::native
