#pragma once

#include "formats/machine/scratch.hpp"

namespace zeshim::machine {

// A kernel with a call stack saves registers as it spills them, and the driver reports the whole
// stack as its spill. This gives the saves and their restores the kind `stack`, and returns the
// bytes that the other accesses cover. `accesses` have their slots.
std::uint32_t mark_saves(std::span<const FlowNode> flow, std::span<ScratchAccess> accesses);

}  // namespace zeshim::machine
