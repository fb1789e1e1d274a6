#pragma once

#include <cstdint>

namespace zeshim::test {

// From now on, counts the shim's allocations alone, and fails allocation number `failing`. The
// count starts at 1, so 0 fails none.
void watch_shim_allocations(std::uint64_t failing = 0);
std::uint64_t shim_allocations();

// From now on, calls `observe` before each allocation of the shim, on the thread that makes it.
void on_shim_allocation(void (*observe)());

}  // namespace zeshim::test
