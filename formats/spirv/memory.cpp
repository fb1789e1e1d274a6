#include "formats/spirv/memory.hpp"

namespace zeshim::spirv {
namespace {

// Real chains of offsets and casts are short, but a damaged module can make one circular.
constexpr int longest_chain = 64;

bool casts_pointer(Word opcode) {
    return opcode == spv::OpBitcast || opcode == spv::OpCopyObject ||
           opcode == spv::OpPtrCastToGeneric || opcode == spv::OpGenericCastToPtr ||
           opcode == spv::OpGenericCastToPtrExplicit;
}

bool derives_pointer(Word opcode) { return casts_pointer(opcode) || is_access_chain(opcode); }

}  // namespace

bool is_access_chain(Word opcode) {
    return opcode == spv::OpAccessChain || opcode == spv::OpInBoundsAccessChain ||
           opcode == spv::OpPtrAccessChain || opcode == spv::OpInBoundsPtrAccessChain;
}

bool copies_memory(const Instruction& instruction) {
    return instruction.opcode() == spv::OpCopyMemory ||
           instruction.opcode() == spv::OpCopyMemorySized;
}

Id base_pointer(const Instruction& instruction) {
    switch (instruction.opcode()) {
        case newer::op_untyped_access_chain:
        case newer::op_untyped_in_bounds_access_chain:
        case newer::op_untyped_ptr_access_chain:
        case newer::op_untyped_in_bounds_ptr_access_chain:
            return instruction[4];
        case spv::OpSpecConstantOp:
            return derives_pointer(instruction[3]) ? instruction[4] : 0;
        default:
            return derives_pointer(instruction.opcode()) ? instruction[3] : 0;
    }
}

bool only_passes_pointers(const Instruction& instruction) {
    switch (instruction.opcode()) {
        case spv::OpCompositeConstruct:
        case spv::OpCompositeInsert:
        case spv::OpConvertPtrToU:
        case spv::OpPhi:
        case spv::OpPtrDiff:
        case spv::OpPtrEqual:
        case spv::OpPtrNotEqual:
        case spv::OpReturnValue:
        case spv::OpSelect:
            return true;
        default:
            return base_pointer(instruction) != 0;
    }
}

Id without_casts(const Index& index, Id pointer) {
    for (int step = 0; step < longest_chain; ++step) {
        const Instruction definition = index.definition(pointer);
        if (!casts_pointer(definition.opcode())) break;
        pointer = definition[3];
    }
    return pointer;
}

Instruction variable_behind(const Index& index, Id pointer) {
    for (int step = 0; pointer != 0 && step < longest_chain; ++step) {
        const Instruction definition = index.definition(pointer);
        if (is_variable(definition)) return definition;
        pointer = base_pointer(definition);
    }
    return {};
}

std::optional<Word> storage_of(const Index& index, Id value) {
    std::optional<Word> storage;
    for (int step = 0; step < longest_chain; ++step) {
        const Instruction type = index.type_of(value);
        if (!is_pointer_type(type)) break;
        storage = type[2];
        if (storage != spv::StorageClassGeneric) break;
        value = base_pointer(index.definition(value));
    }
    return storage;
}

Word atomic_pointer_position(const Instruction& instruction) {
    const Word opcode = instruction.opcode();
    if (opcode == spv::OpAtomicStore || opcode == spv::OpAtomicFlagClear) return 1;
    const bool has_result = (opcode >= spv::OpAtomicLoad && opcode <= spv::OpAtomicXor) ||
                            opcode == spv::OpAtomicFlagTestAndSet ||
                            opcode == spv::OpAtomicFMinEXT || opcode == spv::OpAtomicFMaxEXT ||
                            opcode == spv::OpAtomicFAddEXT;
    return has_result ? 3 : 0;
}

bool is_volatile_access(const Instruction& instruction) {
    const auto is_volatile = [&](Word mask) {
        return mask < instruction.size() &&
               (instruction[mask] & spv::MemoryAccessVolatileMask) != 0;
    };
    switch (instruction.opcode()) {
        case spv::OpStore:
        case spv::OpCopyMemory:
            return is_volatile(3);
        case spv::OpLoad:
        case spv::OpCopyMemorySized:
            return is_volatile(4);
        default:
            return false;
    }
}

}  // namespace zeshim::spirv
