#pragma once

#include <optional>
#include <vector>

#include "formats/spirv/memory.hpp"

// What the instructions that take a pointer do with it, in bytes.
namespace zeshim::spirv::slm {

// The distance that an access chain moves its base: a constant plus each index times its stride.
struct Displacement {
    struct Term {
        Id index = 0;
        Word stride = 0;
    };

    std::uint64_t constant = 0;  // modulo 2^64
    std::vector<Term> terms;
};

// Returns nothing if a type along the chain has no layout.
std::optional<Displacement> decode_chain(const Index& index, const Instruction& chain);

// A load or store of a number or a vector of numbers, vloadn and vstoren included.
struct Transfer {
    Id pointer = 0;
    Id vector_number = 0;  // vloadn and vstoren: how many vectors past the pointer
    Id value = 0;
    bool stores = false;
    bool is_volatile = false;
    Id type = 0;
    Id component_type = 0;
    Word components = 1;
    Word component_bytes = 0;
    Word alignment = 0;
};

std::optional<Transfer> decode_transfer(const Index& index, const Instruction& instruction);

// Returns the position of the one pointer in a load, a store or a known OpenCL function, or 0.
Word pointer_position(const Index& index, const Instruction& instruction);

struct Copy {
    Id target = 0;
    Id source = 0;
    std::optional<std::uint64_t> bytes;  // empty if known only at run time
    Word alignment = 1;                  // of both sides
    bool is_volatile = false;
};

Copy decode_copy(const Index& index, const Instruction& instruction);

// Returns the value that a DebugDeclare or a DebugValue locates, or 0 for any other instruction.
Id debug_location(const Index& index, const Instruction& instruction);

}  // namespace zeshim::spirv::slm
