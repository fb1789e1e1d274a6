#pragma once

#include "formats/machine/scratch.hpp"

namespace zeshim::machine {

// Returns the loads and stores of private memory, which lies in scratch space or in a global
// buffer. Call `find_slots` on `spills` first.
std::vector<Access> find_private_accesses(const Disassembly& code, std::span<const FlowNode> flow,
                                          std::span<const ScratchAccess> spills);

}  // namespace zeshim::machine
