#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/spirv/module.hpp"

namespace zeshim::spirv {

inline constexpr std::uint32_t max_group_items = 1 << 16;

struct SlmLimits {
    std::uint32_t group_items = 0;   // the rewrite is right for groups up to this size
    std::uint32_t budget_bytes = 0;  // the local memory that the rewrite may add to one group
};

struct PrivateArray {
    std::string name;  // from the module, or "%id"
    std::uint32_t bytes_per_item = 0;
    bool moved = false;
    std::string reason;        // why the array was not moved
    bool interleaved = false;  // otherwise each work-item has one block
};

struct SlmRewrite {
    Bytes code;  // empty if no array moved
    std::uint32_t local_bytes = 0;
    std::vector<PrivateArray> arrays;
};

// Moves the kernel's Function-storage arrays to Workgroup storage, as far as is provably safe and
// fits. The module must hold this one kernel (see extract_kernel). Throws FormatError.
SlmRewrite move_private_arrays(const Module& module, const Kernel& kernel, const SlmLimits& limits);

}  // namespace zeshim::spirv
