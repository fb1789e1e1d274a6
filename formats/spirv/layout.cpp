// The sizes of types. A type is measured where it is declared, from types measured before it, so
// nothing recurses.
#include <algorithm>
#include <bit>
#include <limits>

#include "formats/spirv/index.hpp"

namespace zeshim::spirv {
namespace {

constexpr std::uint64_t largest_type = std::numeric_limits<std::int32_t>::max();

std::optional<Layout> within_limits(std::uint64_t size, std::uint64_t alignment, Word depth,
                                    bool holds_array) {
    if (size > largest_type || depth > max_type_nesting) return std::nullopt;
    return Layout{static_cast<Word>(size), static_cast<Word>(alignment), depth, holds_array};
}

std::optional<Layout> scalar(Word bits) {
    if (bits < 8 || bits > 64 || !std::has_single_bit(bits)) return std::nullopt;
    return Layout{bits / 8, bits / 8, 0};
}

}  // namespace

void Index::read_type(const Instruction& instruction) {
    if (instruction.opcode() == spv::OpTypeStruct) last_struct_ = instruction[1];
    if (instruction.opcode() == spv::OpTypeStructContinuedINTEL) layouts_.erase(last_struct_);
    if (const auto measured = measure(instruction)) layouts_.emplace(instruction[1], *measured);
}

std::optional<Layout> Index::measure(const Instruction& type) {
    switch (type.opcode()) {
        case spv::OpTypeBool:
            return scalar(8);
        case spv::OpTypeInt:
        case spv::OpTypeFloat:
            return scalar(type[2]);
        case spv::OpTypePointer:
        case spv::OpTypeForwardPointer:
        case newer::op_type_untyped_pointer:
            return scalar(pointer_bytes * 8);
        case spv::OpTypeVector: {
            const auto part = layout(type[2]);
            if (!part || part->size == 0 || type[3] == 0) return std::nullopt;
            if (definition(type[2]).opcode() == spv::OpTypeBool) return std::nullopt;  // bits
            const std::uint64_t bytes = std::bit_ceil(std::uint64_t{type[3]}) * part->size;
            return within_limits(bytes, bytes, part->depth + 1, false);
        }
        case spv::OpTypeArray: {
            const auto element = layout(type[2]);
            const auto length = static_cast<std::uint64_t>(integer(type[3]).value_or(-1));
            if (!element || length > largest_type) return std::nullopt;
            return within_limits(length * element->size, element->alignment, element->depth + 1,
                                 true);
        }
        case spv::OpTypeStruct:
            return measure_struct(type);
        default:
            return std::nullopt;
    }
}

std::optional<Layout> Index::measure_struct(const Instruction& type) {
    Words& offsets = member_offsets_[type[1]];
    const bool packed = attributes(type[1]).packed;
    std::uint64_t end = 0;
    Word alignment = 1;
    Word depth = 0;
    bool holds_array = false;
    for (const Id member_type : type.words(2)) {
        const auto member = layout(member_type);
        if (!member) return std::nullopt;
        if (!packed) {
            end = round_up(end, member->alignment);
            alignment = std::max(alignment, member->alignment);
        }
        offsets.push_back(static_cast<Word>(end));
        end += member->size;
        depth = std::max(depth, member->depth);
        holds_array |= member->holds_array;
    }
    return within_limits(round_up(end, alignment), alignment, depth + 1, holds_array);
}

std::optional<Layout> Index::layout(Id type) const {
    const auto found = layouts_.find(type);
    return found == layouts_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Word> Index::member_offset(Id type, std::int64_t member) const {
    const auto found = member_offsets_.find(type);
    const auto number = static_cast<std::size_t>(member);
    if (found == member_offsets_.end() || !layout(type) || number >= found->second.size()) {
        return std::nullopt;
    }
    return found->second[number];
}

}  // namespace zeshim::spirv
