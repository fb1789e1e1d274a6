#include "formats/spirv/slm/access.hpp"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <bit>

namespace zeshim::spirv::slm {
namespace {

constexpr Word longest_vector = 16;

// The memory operands that are followed by an id, the two Intel aliasing masks among them.
constexpr Word masks_with_id =
    0x30000 | spv::MemoryAccessMakePointerAvailableMask | spv::MemoryAccessMakePointerVisibleMask;

struct MemoryOperands {
    Word alignment = 0;  // 0 if not stated
    bool is_volatile = false;
    Word end = 0;
};

MemoryOperands read_memory_operands(const Instruction& instruction, Word position) {
    if (position >= instruction.size()) return {.end = position};
    const Word mask = instruction[position++];
    MemoryOperands operands{.is_volatile = (mask & spv::MemoryAccessVolatileMask) != 0};
    if ((mask & spv::MemoryAccessAlignedMask) != 0) operands.alignment = instruction[position++];
    operands.end = position + static_cast<Word>(std::popcount(mask & masks_with_id));
    return operands;
}

Id pointee(const Index& index, Id pointer) {
    const Instruction type = index.type_of(pointer);
    return type.opcode() == spv::OpTypePointer ? type[3] : 0;
}

bool step_over(const Index& index, Id element_type, Id count, Displacement& displacement) {
    const auto element = index.layout(element_type);
    if (!element || index.type_of(count).opcode() != spv::OpTypeInt) return false;
    if (const auto known = index.integer(count)) {
        displacement.constant += static_cast<std::uint64_t>(*known) * element->size;
    } else {
        displacement.terms.push_back({count, element->size});
    }
    return true;
}

// Returns the type that the step arrives at, or 0.
Id step_into(const Index& index, const Instruction& type, Id selector, Displacement& displacement) {
    if (type.opcode() == spv::OpTypeArray || type.opcode() == spv::OpTypeVector) {
        return step_over(index, type[2], selector, displacement) ? type[2] : 0;
    }
    const std::int64_t member = index.integer(selector).value_or(-1);
    const auto offset = index.member_offset(type.result(), member);
    if (!offset) return 0;
    displacement.constant += *offset;
    return type[2 + static_cast<Word>(member)];
}

bool is_opencl(const Index& index, const Instruction& instruction) {
    return instruction.opcode() == spv::OpExtInst &&
           index.instruction_set(instruction[3]) == InstructionSet::opencl;
}

std::optional<Transfer> transfer_operands(const Index& index, const Instruction& instruction) {
    if (instruction.opcode() == spv::OpLoad || instruction.opcode() == spv::OpStore) {
        const bool stores = instruction.opcode() == spv::OpStore;
        const MemoryOperands memory = read_memory_operands(instruction, stores ? 3 : 4);
        return Transfer{.pointer = instruction[stores ? 1 : 3],
                        .value = instruction[2],
                        .stores = stores,
                        .is_volatile = memory.is_volatile,
                        .alignment = memory.alignment};
    }
    if (!is_opencl(index, instruction)) return std::nullopt;
    if (instruction[4] == OpenCLLIB::Vloadn) {
        return Transfer{instruction[6], instruction[5], instruction[2], false};
    }
    if (instruction[4] == OpenCLLIB::Vstoren) {
        return Transfer{instruction[7], instruction[6], instruction[5], true};
    }
    return std::nullopt;
}

}  // namespace

std::optional<Displacement> decode_chain(const Index& index, const Instruction& chain) {
    Displacement displacement;
    Id type = pointee(index, chain[3]);
    Word position = 4;
    if (chain.opcode() == spv::OpPtrAccessChain ||
        chain.opcode() == spv::OpInBoundsPtrAccessChain) {
        if (!step_over(index, type, chain[position++], displacement)) return std::nullopt;
    }
    for (; position < chain.size() && type != 0; ++position) {
        type = step_into(index, index.definition(type), chain[position], displacement);
    }
    if (type == 0) return std::nullopt;
    return displacement;
}

std::optional<Transfer> decode_transfer(const Index& index, const Instruction& instruction) {
    auto transfer = transfer_operands(index, instruction);
    if (!transfer) return std::nullopt;
    Instruction type = index.type_of(transfer->value);
    transfer->type = type.result();
    if (type.opcode() == spv::OpTypeVector) {
        transfer->components = type[3];
        type = index.definition(type[2]);
    }
    const auto component = index.layout(type.result());
    const bool number = type.opcode() == spv::OpTypeInt || type.opcode() == spv::OpTypeFloat;
    if (!number || !component || transfer->components - 1 >= longest_vector) return std::nullopt;
    transfer->component_type = type.result();
    transfer->component_bytes = component->size;
    if (transfer->alignment == 0) transfer->alignment = component->size;
    return transfer;
}

Word pointer_position(const Index& index, const Instruction& instruction) {
    if (instruction.opcode() == spv::OpLoad) return 3;
    if (instruction.opcode() == spv::OpStore) return 1;
    if (!is_opencl(index, instruction)) return 0;
    switch (instruction[4]) {
        case OpenCLLIB::Fract:
        case OpenCLLIB::Frexp:
        case OpenCLLIB::Lgamma_r:
        case OpenCLLIB::Modf:
        case OpenCLLIB::Sincos:
        case OpenCLLIB::Vload_half:
        case OpenCLLIB::Vload_halfn:
        case OpenCLLIB::Vloada_halfn:
        case OpenCLLIB::Vloadn:
            return 6;
        case OpenCLLIB::Remquo:
        case OpenCLLIB::Vstore_half:
        case OpenCLLIB::Vstore_half_r:
        case OpenCLLIB::Vstore_halfn:
        case OpenCLLIB::Vstore_halfn_r:
        case OpenCLLIB::Vstorea_halfn:
        case OpenCLLIB::Vstorea_halfn_r:
        case OpenCLLIB::Vstoren:
            return 7;
        default:
            return 0;
    }
}

Copy decode_copy(const Index& index, const Instruction& instruction) {
    Copy copy{.target = instruction[1], .source = instruction[2]};
    const bool sized = instruction.opcode() == spv::OpCopyMemorySized;
    Word natural = 1;
    if (sized) {
        const std::int64_t bytes = index.integer(instruction[3]).value_or(-1);
        if (bytes >= 0) copy.bytes = static_cast<std::uint64_t>(bytes);
    } else if (const auto layout = index.layout(pointee(index, copy.target))) {
        copy.bytes = layout->size;
        natural = layout->alignment;
    }
    const MemoryOperands target = read_memory_operands(instruction, sized ? 4 : 3);
    const MemoryOperands source =
        target.end < instruction.size() ? read_memory_operands(instruction, target.end) : target;
    const auto alignment = [&](const MemoryOperands& side) {
        return side.alignment == 0 ? natural : side.alignment;
    };
    copy.alignment = std::min(alignment(target), alignment(source));
    copy.is_volatile = target.is_volatile || source.is_volatile;
    return copy;
}

Id debug_location(const Index& index, const Instruction& instruction) {
    constexpr Word debug_declare = 28;
    constexpr Word debug_value = 29;
    const bool locates = index.is_debug_info(instruction) &&
                         (instruction[4] == debug_declare || instruction[4] == debug_value);
    return locates ? instruction[6] : 0;
}

}  // namespace zeshim::spirv::slm
