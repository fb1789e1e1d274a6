#pragma once

#include <cstdint>
#include <string>

#include "formats/module_source.hpp"

// The kernels that the command carries, written as SPIR-V so that every driver takes them.
namespace zeshim::cli {

inline constexpr const char* empty_kernel_name = "nop";

// `kernel void nop() {}`
ModuleSource empty_kernel();

// Reads its index as DPC++ 2025 does, which crashes the compiler of driver 22.43.
ModuleSource kernel_as_dpcpp_writes();

// `kernel void NAME(global uint* data, uint repeats)`, which stirs each work-item's word through a
// private array that spills. It uses whole numbers only, so every correct build gives the same.
ModuleSource stirring_kernel(const std::string& name);
std::uint32_t stirred(std::uint32_t word, std::uint32_t repeats);

}  // namespace zeshim::cli
