#pragma once

#include "tests/fake_driver/executor.hpp"

namespace zeshim::fake {

// Memory, copies and the other calls that DPC++ needs beyond the fake driver's.
void add_runtime_calls(std::string_view table, void** slots);

// Throws Refusal.
void run_on_cpu(const Command& launch);

// The module's SPIR-V, with each writable variable at the address that the driver has for it. They
// all start as zeros.
Bytes with_placed_variables(Module& module);

}  // namespace zeshim::fake
