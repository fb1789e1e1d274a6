#pragma once

#include "base/fields.hpp"
#include "formats/figures.hpp"
#include "formats/machine/decoder.hpp"

// The instructions that store registers to scratch space and fill them from there.
namespace zeshim::machine {

struct Access {
    std::uint32_t offset = 0;
    bool is_store = false;
    std::uint32_t bytes = 0;  // for the whole thread

    ZESHIM_FIELDS(offset, is_store, bytes)
};

std::vector<Access> spill_accesses(const Disassembly& code);

// What the compiler's allocator takes an access at this depth to cost.
std::uint64_t loop_weight(std::uint32_t depth);

struct CodeFigures {
    std::uint32_t instructions = 0;
    std::uint32_t stores = 0;
    std::uint32_t fills = 0;
    std::uint32_t in_loops = 0;
    std::uint64_t weighted_bytes = 0;  // for the whole thread
    std::optional<std::uint32_t> peak_live;

    // `figures.simd` is set already.
    void add_to(Figures& figures) const;

    ZESHIM_FIELDS(instructions, stores, fills, in_loops, weighted_bytes, peak_live)
};

CodeFigures count_spills(const Disassembly& code);

}  // namespace zeshim::machine
