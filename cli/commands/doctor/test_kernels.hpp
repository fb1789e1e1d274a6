#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/module_source.hpp"

// The kernels that the command carries, written as SPIR-V so that every driver takes them.
namespace zeshim::cli {

inline constexpr const char* empty_kernel_name = "nop";

// Returns a module with `kernel void nop() {}`.
ModuleSource empty_kernel();

// Returns a kernel that reads its index as DPC++ 2025's kernels do, which crashes the compiler of
// driver 22.43.
ModuleSource kernel_as_dpcpp_writes();

// A `kernel void NAME(global uint* data, uint repeats)` that spills with 128 registers. It uses
// only whole numbers, so every correct build gives the same results.
struct SpillingKernel {
    std::string name;
    // The kernel only reads these words. They come first in `data`, before the work-items' words.
    std::vector<std::uint32_t> table;
    ModuleSource module;
    // Returns what one launch makes of a work-item's word.
    std::uint32_t (*on_host)(const SpillingKernel& kernel, std::uint32_t word,
                             std::uint32_t repeats);
};

// This kernel computes, and spills within its loop, so it should gain from more registers.
SpillingKernel stirring_kernel();
// This kernel follows a chain of loads, and spills only around its loop. It needs many threads to
// hide its waits, so it should be slower with half of them.
SpillingKernel gathering_kernel();

}  // namespace zeshim::cli
