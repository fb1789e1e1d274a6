#pragma once

#include <cstdint>

namespace zeshim::test {

// From now on, counts the allocations of the shim alone, and fails the one with this number
// (from 1; 0 is none).
void watch_shim_allocations(std::uint64_t failing = 0);
std::uint64_t shim_allocations();

// From now on, calls this before each allocation of the shim, on the thread that makes it.
void on_shim_allocation(void (*observe)());

}  // namespace zeshim::test
