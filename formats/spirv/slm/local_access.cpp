#include "formats/spirv/slm/local_access.hpp"

#include <algorithm>

namespace zeshim::spirv::slm {

LocalAccess::LocalAccess(const Index& index, const Plan& plan, Declarations& declarations,
                         Writer& out)
    : index_(index),
      plan_(plan),
      declarations_(declarations),
      out_(out),
      byte_(declarations.integer_type(1)),
      byte_pointer_(declarations.pointer_type(spv::StorageClassWorkgroup, byte_)) {}

Id LocalAccess::value(Word opcode, Id type, const Words& operands, Id result) {
    if (result == 0) result = declarations_.new_id();
    out_.add(opcode, {type, result}, operands);
    return result;
}

Id LocalAccess::to_size(Id integer, Id type, Word conversion) {
    const Id size = declarations_.size_type();
    return type == size ? integer : value(conversion, size, {integer});
}

// Not "in bounds": a pointer one past the end of an interleaved array is outside the variable.
Id LocalAccess::advance(Id base, Id count, std::uint64_t stride, Id result) {
    Id bytes = declarations_.size_constant(stride);
    if (count != 0) bytes = value(spv::OpIMul, declarations_.size_type(), {count, bytes});
    return value(spv::OpPtrAccessChain, byte_pointer_, {base, bytes}, result);
}

Id LocalAccess::cast(Id pointer, Id pointee) {
    if (pointee == byte_) return pointer;
    const Id type = declarations_.pointer_type(spv::StorageClassWorkgroup, pointee);
    return value(spv::OpBitcast, type, {pointer});
}

Word LocalAccess::storage_of(Id pointer) const {
    if (plan_.placement_of(pointer) != nullptr) return spv::StorageClassWorkgroup;
    return index_.type_of(pointer)[2];
}

Word LocalAccess::unit_of(Id pointer) const {
    const Placement* placement = plan_.placement_of(pointer);
    return placement == nullptr ? 0 : placement->unit;
}

void LocalAccess::allocate(const Array& array) {
    const Id length = declarations_.size_constant(plan_.group_bytes(array) / sizeof(Word));
    const Id type =
        declarations_.type(spv::OpTypeArray, {declarations_.integer_type(sizeof(Word)), length});
    const Id storage =
        declarations_.variable(spv::StorageClassWorkgroup, type, local_alignment(array));
    const auto [number_variable, number_type] = declarations_.item_number_variable();
    const Id item =
        to_size(value(spv::OpLoad, number_type, {number_variable}), number_type, spv::OpUConvert);
    const Word unit = unit_of(array.variable);
    advance(value(spv::OpBitcast, byte_pointer_, {storage}), item,
            unit != 0 ? unit : plan_.slot_bytes(array), array.variable);
    const Instruction variable = index_.definition(array.variable);
    if (variable.size() > 4) initialise(array, variable);
}

void LocalAccess::initialise(const Array& array, const Instruction& variable) {
    const Id contents =
        declarations_.variable(spv::StorageClassUniformConstant, index_.definition(variable[1])[3],
                               array.alignment, variable[4]);
    copy_by_units({.target = array.variable, .source = contents, .bytes = array.bytes},
                  spv::StorageClassUniformConstant, std::max<Word>(unit_of(array.variable), 1));
}

// The constant comes last, where the compiler can fold it into the access.
void LocalAccess::displace(Id result, Id base, const Displacement& displacement) {
    const std::uint64_t scale = plan_.scale(*plan_.placement_of(result));
    for (const Displacement::Term& term : displacement.terms) {
        const Id count = to_size(term.index, index_.type_of(term.index).result(), spv::OpSConvert);
        base = advance(base, count, term.stride * scale);
    }
    advance(base, 0, displacement.constant * scale, result);
}

Id LocalAccess::piece_pointer(const Transfer& transfer, Id start, Word piece, Id type) {
    const std::uint64_t row = std::uint64_t{unit_of(transfer.pointer)} * plan_.group_items;
    return cast(piece == 0 ? start : advance(start, 0, piece * row), type);
}

Id LocalAccess::load_component(const Transfer& transfer, Id start, Word component, Id result) {
    const Word unit = unit_of(transfer.pointer);
    const auto load = [&](Word piece, Id type, Id into) {
        const Id pointer = piece_pointer(transfer, start, piece, type);
        return value(spv::OpLoad, type, {pointer, access_mask(transfer.is_volatile), unit}, into);
    };
    if (transfer.component_bytes == unit) return load(component, transfer.component_type, result);
    const Id half = declarations_.integer_type(unit);
    const Id pair = declarations_.type(spv::OpTypeVector, {half, 2});
    Id halves = declarations_.undefined(pair);
    for (const Word part : {0U, 1U}) {
        halves = value(spv::OpCompositeInsert, pair,
                       {load(2 * component + part, half, 0), halves, part});
    }
    return value(spv::OpBitcast, transfer.component_type, {halves}, result);
}

void LocalAccess::store_component(const Transfer& transfer, Id start, Word component, Id number) {
    const Word unit = unit_of(transfer.pointer);
    const auto store = [&](Word piece, Id type, Id stored) {
        const Id pointer = piece_pointer(transfer, start, piece, type);
        out_.add(spv::OpStore, {pointer, stored, access_mask(transfer.is_volatile), unit});
    };
    if (transfer.component_bytes == unit) {
        store(component, transfer.component_type, number);
        return;
    }
    const Id half = declarations_.integer_type(unit);
    const Id halves =
        value(spv::OpBitcast, declarations_.type(spv::OpTypeVector, {half, 2}), {number});
    for (const Word part : {0U, 1U}) {
        store(2 * component + part, half, value(spv::OpCompositeExtract, half, {halves, part}));
    }
}

void LocalAccess::transfer(const Transfer& transfer) {
    Id start = transfer.pointer;
    if (transfer.vector_number != 0) {
        const std::uint64_t bytes = std::uint64_t{transfer.components} * transfer.component_bytes;
        start = advance(start, transfer.vector_number, bytes * plan_.group_items);
    }
    const bool scalar = transfer.type == transfer.component_type;
    Id vector = scalar || transfer.stores ? transfer.value : declarations_.undefined(transfer.type);
    for (Word component = 0; component < transfer.components; ++component) {
        if (transfer.stores) {
            const Id number = scalar ? transfer.value
                                     : value(spv::OpCompositeExtract, transfer.component_type,
                                             {vector, component});
            store_component(transfer, start, component, number);
        } else if (scalar) {
            load_component(transfer, start, component, transfer.value);
        } else {
            const bool last = component + 1 == transfer.components;
            vector = value(spv::OpCompositeInsert, transfer.type,
                           {load_component(transfer, start, component, 0), vector, component},
                           last ? transfer.value : 0);
        }
    }
}

void LocalAccess::copy(const Instruction& instruction) {
    const Copy copy = decode_copy(index_, instruction);
    if (const Word unit = std::max(unit_of(copy.target), unit_of(copy.source)); unit != 0) {
        copy_by_units(copy, storage_of(copy.source), unit);
    } else if (instruction.opcode() == spv::OpCopyMemorySized) {
        out_.copy(instruction);
    } else {
        const Id bytes = declarations_.size_constant(copy.bytes.value_or(0));
        out_.add(spv::OpCopyMemorySized, {copy.target, copy.source, bytes}, instruction.words(3));
    }
}

void LocalAccess::copy_by_units(const Copy& copy, Word source_storage, Word unit) {
    const std::uint64_t units = copy.bytes.value_or(0) / unit;
    if (units == 0) return;
    const auto step = [&](Id pointer) { return unit_of(pointer) != 0 ? plan_.group_items : 1; };
    const auto as_units = [&](Id pointer, Word storage) {
        const Id type = declarations_.pointer_type(storage, declarations_.integer_type(unit));
        const bool moved = plan_.placement_of(pointer) != nullptr;
        const Id had = moved ? byte_pointer_ : index_.definition(pointer).result_type();
        return had == type ? pointer : value(spv::OpBitcast, type, {pointer});
    };
    const CopyLoop loop{unit,           storage_of(copy.target), step(copy.target),
                        source_storage, step(copy.source),       copy.is_volatile};
    value(spv::OpFunctionCall, declarations_.type(spv::OpTypeVoid, {}),
          {declarations_.copy_function(loop), as_units(copy.target, loop.target_storage),
           as_units(copy.source, source_storage), declarations_.size_constant(units)});
}

void LocalAccess::retarget(const Instruction& instruction, Word position) {
    Words operands = instruction.words(1);
    operands[position - 1] = cast(instruction[position], index_.type_of(instruction[position])[3]);
    out_.add(instruction.opcode(), {}, operands);
}

}  // namespace zeshim::spirv::slm
