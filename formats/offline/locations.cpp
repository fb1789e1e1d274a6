#include "formats/offline/locations.hpp"

#include <dwarf.h>

#include <algorithm>

#include "formats/native/container.hpp"

namespace zeshim::offline {
namespace {

constexpr std::uint8_t intel_regval_bits = 0xfe;

std::size_t fixed_operand_bytes(std::uint8_t operation) {
    if (operation >= DW_OP_const1u && operation <= DW_OP_const8s) {
        return std::size_t{1} << ((operation - DW_OP_const1u) / 2);
    }
    if (operation == DW_OP_addr) return 8;
    if (operation == DW_OP_skip || operation == DW_OP_bra) return 2;
    return operation == DW_OP_pick || operation == DW_OP_deref_size ||
                   operation == intel_regval_bits
               ? 1
               : 0;
}

int varying_operands(std::uint8_t operation) {
    if (operation == DW_OP_bregx || operation == DW_OP_bit_piece) return 2;
    const bool has_one = (operation >= DW_OP_breg0 && operation <= DW_OP_piece) ||
                         operation == DW_OP_constu || operation == DW_OP_consts ||
                         operation == DW_OP_plus_uconst || operation == DW_OP_implicit_value;
    return has_one ? 1 : 0;
}

}  // namespace

bool reaches_scratch(ByteView expression) {
    for (std::size_t at = 0; at < expression.size();) {
        const std::uint8_t operation = expression[at++];
        // The bases of the two slots of scratch space.
        if (operation == DW_OP_breg6 || operation == DW_OP_breg11) return true;
        const bool has_block = operation == DW_OP_implicit_value && at < expression.size();
        const std::size_t block = has_block ? expression[at] : 0;
        for (int left = varying_operands(operation); left > 0 && at < expression.size(); ++at) {
            left -= expression[at] < 0x80 ? 1 : 0;
        }
        at += fixed_operand_bytes(operation) + block;
    }
    return false;
}

bool list_reaches_scratch(ByteView section) {
    constexpr std::size_t range_bytes = 16;
    while (section.size() >= range_bytes + 2) {
        const bool is_end = std::ranges::count(section.first(range_bytes), 0) == range_bytes;
        const std::size_t size = native::read_at<std::uint16_t>(section, range_bytes);
        section = section.subspan(range_bytes + 2);
        if (is_end || size > section.size()) return false;
        if (reaches_scratch(section.first(size))) return true;
        section = section.subspan(size);
    }
    return false;
}

}  // namespace zeshim::offline
