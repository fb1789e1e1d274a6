// The instructions that move a work-item's own values between registers and memory.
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

// What a kernel's binary says that it uses beside spills. Finding the accesses of either takes the
// operands of every instruction.
struct MemoryUse {
    bool has_private_memory = false;
    bool has_call_stack = false;

    bool needs_operands() const { return has_private_memory || has_call_stack; }
    ZESHIM_FIELDS(has_private_memory, has_call_stack)
};

struct Accesses {
    std::vector<Access> all;                     // ascending
    std::optional<std::uint32_t> spilled_bytes;  // of a call stack, those that hold spills
};

// `flow` has a node for each instruction if `use` needs operands.
Accesses find_accesses(const Disassembly& code, std::span<const FlowNode> flow, MemoryUse use);

// What the compiler's allocator takes an access at this depth to cost.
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

    // `figures` has what the driver or the binary says already.
    void add_to(Figures& figures) const;
    ZESHIM_FIELDS(instructions, spills, private_memory, stack_accesses, spilled_bytes, peak_live)
};

CodeFigures count_accesses(const Disassembly& code, const Accesses& accesses);

}  // namespace zeshim::machine
