#pragma once

#include "formats/machine/scratch.hpp"

namespace zeshim::machine {

// A kernel with a call stack saves registers in the same way as it spills them, and the driver
// reports the whole stack as its spill. This function gives the saves and their restores the kind
// `stack`, and returns the bytes that the other accesses cover. Call `find_slots` on `accesses`
// first.
std::uint32_t mark_saves(std::span<const FlowNode> flow, std::span<ScratchAccess> accesses);

}  // namespace zeshim::machine
