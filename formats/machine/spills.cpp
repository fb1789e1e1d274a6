#include "formats/machine/spills.hpp"

#include <algorithm>
#include <array>

#include "formats/machine/loops.hpp"

namespace zeshim::machine {
namespace {

std::uint32_t bits(std::uint64_t descriptor, unsigned first, unsigned count) {
    return static_cast<std::uint32_t>(descriptor >> first) & ((1U << count) - 1);
}

bool text_has(const Disassembly& code, std::uint32_t offset, std::string_view unit,
              std::string_view operand) {
    const std::string text = code.text(offset);
    return text.find(unit) != text.npos && text.find(operand) != text.npos;
}

// The load-store cache's messages name an operation, a number of elements and their size.
std::optional<Access> block_access(std::uint32_t offset, std::uint32_t operation,
                                   std::uint32_t vector, std::uint32_t element) {
    constexpr std::uint32_t load = 0;
    constexpr std::uint32_t store = 4;
    constexpr std::array<std::uint32_t, 8> elements{1, 2, 3, 4, 8, 16, 32, 64};
    if (operation != load && operation != store) return std::nullopt;
    return Access{offset, operation == store, elements.at(vector) << element};
}

// Private arrays lie in scratch space too. The compiler reaches them through a0.0, and keeps a0.2
// for spills; under sendg only spills move whole registers.
std::optional<Access> access_at(const Disassembly& code, std::uint32_t offset) {
    if (const auto send = code.send_descriptor(offset)) {
        const bool is_scratch_block = bits(*send, 18, 1) != 0;
        if (is_scratch_block && text_has(code, offset, "send.dc0", "")) {
            return Access{offset, bits(*send, 17, 1) != 0, 32U << bits(*send, 12, 2)};
        }
        const bool is_surface_block = bits(*send, 29, 2) == 2 && bits(*send, 15, 1) != 0;
        if (is_surface_block && text_has(code, offset, "send.ugm", "a0.2 ")) {
            return block_access(offset, bits(*send, 0, 6), bits(*send, 12, 3), bits(*send, 9, 3));
        }
    } else if (const auto sendg = code.sendg_descriptor(offset)) {
        const bool is_surface_block = bits(*sendg, 14, 2) == 3 && bits(*sendg, 10, 1) != 0;
        if (is_surface_block && text_has(code, offset, ".ugm", " s0.56 ")) {
            return block_access(offset, bits(*sendg, 0, 6), bits(*sendg, 7, 3),
                                bits(*sendg, 11, 3));
        }
    }
    return std::nullopt;
}

}  // namespace

std::vector<Access> spill_accesses(const Disassembly& code) {
    std::vector<Access> accesses;
    for (const std::uint32_t offset : code.offsets()) {
        if (const auto access = access_at(code, offset)) accesses.push_back(*access);
    }
    return accesses;
}

std::uint64_t loop_weight(std::uint32_t depth) {
    constexpr std::uint32_t deepest = 8;
    return std::uint64_t{1} << (2 * std::min(depth, deepest));
}

void CodeFigures::add_to(Figures& figures) const {
    const std::uint64_t items = std::max(figures.simd.value_or(1), 1U);
    figures.instructions = instructions;
    figures.spill_stores = stores;
    figures.spill_fills = fills;
    figures.loop_spill_accesses = in_loops;
    figures.peak_live_registers = peak_live;
    figures.spill_traffic = static_cast<std::uint32_t>(
        std::min<std::uint64_t>((weighted_bytes + items - 1) / items, UINT32_MAX));
}

CodeFigures count_spills(const Disassembly& code) {
    CodeFigures counted{.instructions = static_cast<std::uint32_t>(code.offsets().size())};
    const std::vector<Access> accesses = spill_accesses(code);
    if (accesses.empty()) return counted;
    const Loops loops(backward_jumps_and_calls(code));
    for (const Access& access : accesses) {
        const std::uint32_t depth = loops.depth(access.offset);
        ++(access.is_store ? counted.stores : counted.fills);
        counted.in_loops += depth > 0 ? 1 : 0;
        counted.weighted_bytes += access.bytes * loop_weight(depth);
    }
    return counted;
}

}  // namespace zeshim::machine
