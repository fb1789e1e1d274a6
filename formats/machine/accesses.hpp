// An access is an instruction that moves a work-item's own values between registers and memory.
#pragma once

#include <span>

#include "formats/figures.hpp"
#include "formats/machine/decoder.hpp"
#include "formats/machine/operands.hpp"

namespace zeshim::machine {

ZESHIM_NAMED_ENUM(AccessKind,
                  spill,           // of registers that the allocator had no room for
                  private_memory,  // of arrays and the like that never were in registers
                  stack)           // of registers that are saved across a call

struct Access {
    std::uint32_t offset = 0;
    bool is_store = false;
    std::uint32_t bytes = 0;  // for the whole thread
    AccessKind kind = AccessKind::spill;

    ZESHIM_FIELDS(offset, is_store, bytes, kind)
};

// The memory that a kernel uses besides spills, according to its binary. Finding the accesses of
// either kind needs the operands of every instruction.
struct MemoryUse {
    bool has_private_memory = false;
    bool has_call_stack = false;

    bool needs_operands() const { return has_private_memory || has_call_stack; }
    ZESHIM_FIELDS(has_private_memory, has_call_stack)
};

struct Accesses {
    std::vector<Access> all;                     // by ascending offset
    std::optional<std::uint32_t> spilled_bytes;  // the bytes of a call stack that hold spills
};

// `flow` must have a node for each instruction if `use` needs operands.
Accesses find_accesses(const Disassembly& code, std::span<const FlowNode> flow, MemoryUse use);

// Returns the cost that the compiler's register allocator gives an access at this loop depth.
std::uint64_t loop_weight(std::uint32_t depth);

struct AccessCounts {
    std::uint32_t stores = 0;
    std::uint32_t loads = 0;
    std::uint32_t in_loops = 0;
    std::uint64_t weighted_bytes = 0;  // for the whole thread

    void add(const Access& access, std::uint32_t loop_depth);
    std::uint32_t accesses() const { return stores + loads; }
    ZESHIM_FIELDS(stores, loads, in_loops, weighted_bytes)
};

struct CodeFigures {
    std::uint32_t instructions = 0;
    AccessCounts spills;
    AccessCounts private_memory;
    std::uint32_t stack_accesses = 0;
    std::optional<std::uint32_t> spilled_bytes;
    std::optional<std::uint32_t> peak_live;

    // Writes the counts to `figures`, which must already hold what the driver or the binary says.
    void add_to(Figures& figures) const;
    ZESHIM_FIELDS(instructions, spills, private_memory, stack_accesses, spilled_bytes, peak_live)
};

CodeFigures count_accesses(const Disassembly& code, const Accesses& accesses);

}  // namespace zeshim::machine
