#pragma once

#include "tests/fake_driver/executor.hpp"

namespace zeshim::fake {

// Adds the calls that DPC++ needs and the fake driver lacks, such as those for memory and copies.
void add_runtime_calls(std::string_view table, void** slots);

// Throws Refusal.
void run_on_cpu(const Command& launch);

// Returns the module's SPIR-V, with each writable variable at the address that the driver has for
// it. These variables all start as zeros.
Bytes with_placed_variables(Module& module);

}  // namespace zeshim::fake
