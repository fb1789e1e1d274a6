#pragma once

#include "base/fields.hpp"
#include "formats/machine/accesses.hpp"
#include "formats/machine/loops.hpp"

namespace zeshim::machine {

// A kernel's instructions, as data that needs no decoder.
struct Listing {
    // These three lists have an item for each instruction.
    std::vector<std::uint32_t> offsets;
    std::vector<std::uint32_t> live;  // the number of live registers
    std::vector<std::string> text;    // may be left empty

    std::vector<Access> accesses;
    std::vector<Jump> jumps;

    std::uint32_t peak_live() const;
    // Returns the position of the instruction that holds this offset.
    std::size_t position_of(std::uint32_t offset) const;

    ZESHIM_FIELDS(offsets, live, text, accesses, jumps)
};

// Gives the listing its offsets and its text, and returns each instruction's operands.
std::vector<FlowNode> read_flow(const Disassembly& code, Listing& listing);

}  // namespace zeshim::machine
