#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/module_source.hpp"

// The kernels that the command carries, written as SPIR-V so that every driver takes them.
namespace zeshim::cli {

inline constexpr const char* empty_kernel_name = "nop";

// `kernel void nop() {}`
ModuleSource empty_kernel();

// Reads its index as DPC++ 2025 does, which crashes the compiler of driver 22.43.
ModuleSource kernel_as_dpcpp_writes();

// Both are `kernel void NAME(global uint* data, uint repeats)`, and spill with 128 registers. They
// use whole numbers only, so every correct build gives the same.
struct SpillingKernel {
    std::string name;
    // Words that the kernel only reads. They come first in `data`, before each work-item's own.
    std::vector<std::uint32_t> table;
    ModuleSource module;
    // Returns what one launch makes of a work-item's word.
    std::uint32_t (*on_host)(const SpillingKernel& kernel, std::uint32_t word,
                             std::uint32_t repeats);
};

// This one computes, and spills within its loop, so it should gain from more registers.
SpillingKernel stirring_kernel();
// This one follows a chain of loads, and spills only around its loop. It needs many threads to hide
// its waits, so it should lose with half of them.
SpillingKernel gathering_kernel();

}  // namespace zeshim::cli
