#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "formats/spirv/module.hpp"

namespace zeshim::spirv {

// A module with these kernels, what they call, and no other entry point.
// Specialisation constants all stay, and so does a ban on fused multiply-adds. Exported functions
// that the kernels do not call go.
// Throws FormatError if the module cannot be cut safely.
Bytes extract_kernels(const Module& module, std::span<const std::string> names);

// The module with these kernels' sub-group size required to be `width`.
Bytes require_simd(const Module& module, std::span<const std::string> names, std::uint32_t width);

}  // namespace zeshim::spirv
