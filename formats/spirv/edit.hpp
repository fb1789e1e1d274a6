#pragma once

#include <cstdint>
#include <string>

#include "formats/spirv/module.hpp"

namespace zeshim::spirv {

// Says which variables `extract_kernel` keeps besides those that the kernel reaches.
enum class OtherVariables : std::uint8_t { none, exported };

// Returns a module with this kernel, what it calls, and no other entry point. All specialisation
// constants stay, and so does a ban on fused multiply-adds. Exported functions that the kernel does
// not call are dropped. Throws FormatError if the module cannot be cut safely.
Bytes extract_kernel(const Module& module, const std::string& name,
                     OtherVariables kept = OtherVariables::none);

// Returns the module with this kernel's sub-group size required to be `width`.
Bytes require_simd(const Module& module, const std::string& name, std::uint32_t width);

}  // namespace zeshim::spirv
