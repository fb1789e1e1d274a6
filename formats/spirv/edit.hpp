#pragma once

#include <cstdint>
#include <string>

#include "formats/spirv/module.hpp"

namespace zeshim::spirv {

// Which variables stay in a cut beside those that the kernel reaches.
enum class OtherVariables : std::uint8_t { none, exported };

// A module with this kernel, what it calls, and no other entry point.
// Specialisation constants all stay, and so does a ban on fused multiply-adds. Exported functions
// that the kernel does not call go.
// Throws FormatError if the module cannot be cut safely.
Bytes extract_kernel(const Module& module, const std::string& name,
                     OtherVariables kept = OtherVariables::none);

// The module with this kernel's sub-group size required to be `width`.
Bytes require_simd(const Module& module, const std::string& name, std::uint32_t width);

}  // namespace zeshim::spirv
