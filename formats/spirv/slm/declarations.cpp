#include "formats/spirv/slm/declarations.hpp"

#include <limits>

namespace zeshim::spirv::slm {
namespace {

constexpr Word spirv_1_4 = 0x00010400;
constexpr std::string_view item_number_name = "__spirv_BuiltInLocalInvocationIndex";

Words key_of(Word opcode, Id result_type, Words operands) {
    operands.insert(operands.begin(), {opcode, result_type});
    return operands;
}

}  // namespace

Declarations::Declarations(const Index& index) : index_(index), bound_(index.bound) {
    for (const Instruction& global : index.globals()) {
        switch (global.opcode()) {
            case spv::OpCapability:
                declared_capabilities_.insert(global[1]);
                break;
            case spv::OpTypeBool:
            case spv::OpTypeFunction:
            case spv::OpTypeInt:
            case spv::OpTypePointer:
            case spv::OpTypeVector:
            case spv::OpTypeVoid:
                declared_.emplace(key_of(global.opcode(), 0, global.words(2)), global[1]);
                break;
            case spv::OpConstant:
                declared_.emplace(key_of(global.opcode(), global[1], global.words(3)), global[2]);
                break;
            default:
                break;
        }
    }
}

Id Declarations::new_id() {
    if (bound_ == std::numeric_limits<Id>::max()) throw FormatError("no SPIR-V id is free");
    return bound_++;
}

Id Declarations::declare(Word opcode, Id result_type, const Words& operands) {
    Id& id = declared_[key_of(opcode, result_type, operands)];
    if (id != 0) return id;
    id = new_id();
    if (result_type == 0) {
        globals_.add(opcode, {id}, operands);
    } else {
        globals_.add(opcode, {result_type, id}, operands);
    }
    return id;
}

void Declarations::require(Word capability) {
    if (declared_capabilities_.insert(capability).second) {
        capabilities_.add(spv::OpCapability, {capability});
    }
}

Id Declarations::type(Word opcode, const Words& operands) { return declare(opcode, 0, operands); }

Id Declarations::integer_type(Word bytes) {
    if (bytes == 1) require(spv::CapabilityInt8);
    if (bytes == 2) require(spv::CapabilityInt16);
    if (bytes == 8) require(spv::CapabilityInt64);
    return type(spv::OpTypeInt, {bytes * 8, 0});
}

Id Declarations::size_constant(std::uint64_t value) {
    Words words{static_cast<Word>(value), static_cast<Word>(value >> 32)};
    words.resize(index_.pointer_bytes / sizeof(Word));
    return declare(spv::OpConstant, size_type(), words);
}

// Before SPIR-V 1.4 an entry point lists only its inputs.
void Declarations::add_to_interface(Id variable, Word storage) {
    if (storage == spv::StorageClassInput || word_at(index_.code, version_word) >= spirv_1_4) {
        interface_.insert(variable);
    }
}

Id Declarations::variable(Word storage, Id of_type, Word alignment, Id initialiser) {
    const Id pointer = pointer_type(storage, of_type);
    const Id id = new_id();
    globals_.add(spv::OpVariable, {pointer, id, storage},
                 initialiser == 0 ? Words{} : Words{initialiser});
    decorations_.add(spv::OpDecorate, {id, spv::DecorationAlignment, alignment});
    if (storage != spv::StorageClassWorkgroup) {
        decorations_.add(spv::OpDecorate, {id, spv::DecorationConstant});
    }
    add_to_interface(id, storage);
    return id;
}

std::pair<Id, Id> Declarations::item_number_variable() {
    if (item_number_.first != 0) return item_number_;
    for (const Word offset : index_.variables) {
        const Instruction existing = index_.at(offset);
        const Attributes& said = index_.attributes(existing[2]);
        if (said.built_in != Word{spv::BuiltInLocalInvocationIndex} &&
            said.linkage_name != item_number_name) {
            continue;
        }
        const Id number =
            existing.opcode() == spv::OpVariable ? index_.definition(existing[1])[3] : existing[4];
        add_to_interface(existing[2], existing[3]);
        return item_number_ = {existing[2], number};
    }
    const Id id = variable(spv::StorageClassInput, size_type(), index_.pointer_bytes);
    Words linkage = encode_string(item_number_name);
    linkage.push_back(spv::LinkageTypeImport);
    require(spv::CapabilityLinkage);
    decorations_.add(spv::OpDecorate, {id, spv::DecorationLinkageAttributes}, linkage);
    decorations_.add(spv::OpDecorate,
                     {id, spv::DecorationBuiltIn, spv::BuiltInLocalInvocationIndex});
    return item_number_ = {id, size_type()};
}

Id Declarations::copy_function(const CopyLoop& loop) {
    Id& function = copy_functions_[loop.key()];
    if (function == 0) {
        function = new_id();
        write_copy_function(function, loop);
    }
    return function;
}

// A function, so that no block of the kernel has to be split round a loop. The compiler inlines it.
void Declarations::write_copy_function(Id function, const CopyLoop& loop) {
    const auto value = [&](Word opcode, Id of_type, const Words& operands) {
        const Id id = new_id();
        functions_.add(opcode, {of_type, id}, operands);
        return id;
    };
    const Id size = size_type();
    const Id unit = integer_type(loop.unit_bytes);
    const Id target_type = pointer_type(loop.target_storage, unit);
    const Id source_type = pointer_type(loop.source_storage, unit);
    const Id nothing = type(spv::OpTypeVoid, {});
    functions_.add(spv::OpFunction,
                   {nothing, function, spv::FunctionControlInlineMask,
                    type(spv::OpTypeFunction, {nothing, target_type, source_type, size})});
    const Id target = value(spv::OpFunctionParameter, target_type, {});
    const Id source = value(spv::OpFunctionParameter, source_type, {});
    const Id units = value(spv::OpFunctionParameter, size, {});
    const Id entry = new_id();
    const Id body = new_id();
    const Id exit = new_id();
    const Id next = new_id();
    functions_.add(spv::OpLabel, {entry});
    functions_.add(spv::OpBranch, {body});
    functions_.add(spv::OpLabel, {body});
    const Id done = value(spv::OpPhi, size, {size_constant(0), entry, next, body});
    const auto element = [&](Id of_type, Id base, Word step) {
        const Id distance = value(spv::OpIMul, size, {done, size_constant(step)});
        return value(spv::OpPtrAccessChain, of_type, {base, distance});
    };
    const Word mask = access_mask(loop.is_volatile);
    const Id from = element(source_type, source, loop.source_step);
    const Id to = element(target_type, target, loop.target_step);
    const Id loaded = value(spv::OpLoad, unit, {from, mask, loop.unit_bytes});
    functions_.add(spv::OpStore, {to, loaded, mask, loop.unit_bytes});
    functions_.add(spv::OpIAdd, {size, next, done, size_constant(1)});
    const Id more = value(spv::OpULessThan, type(spv::OpTypeBool, {}), {next, units});
    functions_.add(spv::OpBranchConditional, {more, body, exit});
    functions_.add(spv::OpLabel, {exit});
    functions_.add(spv::OpReturn, {});
    functions_.add(spv::OpFunctionEnd, {});
}

}  // namespace zeshim::spirv::slm
