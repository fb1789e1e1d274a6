#pragma once

#include "formats/figures.hpp"
#include "formats/machine/decoder.hpp"

// The instructions that store registers to scratch space and fill them from there.
namespace zeshim::machine {

struct Access {
    std::uint32_t offset = 0;
    bool is_store = false;
    std::uint32_t bytes = 0;  // for the whole thread

    static void fields(auto& self, auto&& field) {
        field("offset", self.offset);
        field("is_store", self.is_store);
        field("bytes", self.bytes);
    }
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

    static void fields(auto& self, auto&& field) {
        field("instructions", self.instructions);
        field("stores", self.stores);
        field("fills", self.fills);
        field("in_loops", self.in_loops);
        field("weighted_bytes", self.weighted_bytes);
        field("peak_live", self.peak_live);
    }
};

CodeFigures count_spills(const Disassembly& code);

}  // namespace zeshim::machine
