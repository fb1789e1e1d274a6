// The messages that reach a thread's scratch space.
#pragma once

#include "formats/machine/accesses.hpp"

namespace zeshim::machine {

// An access that moves whole registers.
struct ScratchAccess {
    Access access;
    std::size_t position = 0;  // among the instructions
    // Where the access goes, in bytes from the start of its function's frame.
    std::int64_t slot = 0;
    enum class Slot : std::uint8_t { in_descriptor, in_address, in_header } slot_source{};
};

// Finds the spill accesses, and asks for the text of only those instructions that may be one.
std::vector<ScratchAccess> find_spills(const Disassembly& code);

// Completes the slots that no descriptor holds, from the constants that went into the addresses.
void find_slots(std::span<const FlowNode> flow, std::span<ScratchAccess> spills);

// Whether this send names the surface of scratch space. Private arrays may lie there too.
bool names_scratch_surface(const Disassembly& code, std::uint32_t offset);

}  // namespace zeshim::machine
