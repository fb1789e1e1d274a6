#include "tests/fake_driver/spirv_builder.hpp"

#include <cstring>
#include <map>
#include <spirv/unified1/spirv.hpp>

namespace zeshim::fake {
namespace {

using Id = std::uint32_t;
using Words = std::vector<std::uint32_t>;

Words operator+(Words left, const Words& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
}

Words literal(const std::string& text) {
    Words words(text.size() / 4 + 1);
    std::memcpy(words.data(), text.data(), text.size());
    return words;
}

void emit(Words& section, spv::Op opcode, const Words& operands) {
    section.push_back((operands.size() + 1) << spv::WordCountShift | opcode);
    section.insert(section.end(), operands.begin(), operands.end());
}

class Builder {
public:
    explicit Builder(const ModuleSpec& spec) : spec_(spec) {
        for (const ConstantSpec& constant : spec.constants) add_constant(constant);
        if (!spec.variable.empty()) add_variable(spec.variable);
        for (std::uint32_t i = 0; i < spec.more_variables; ++i) {
            add_variable(spec.variable + std::to_string(i));
        }
        if (!spec.imported_function.empty()) {
            import_ = begin_function({});
            link(import_, spec.imported_function, spv::LinkageTypeImport);
            emit(functions_, spv::OpFunctionEnd, {});
        }
        if (!spec.exported_function.empty()) {
            link(add_helper(0), spec.exported_function, spv::LinkageTypeExport);
        }
        for (const KernelSpec& kernel : spec.kernels) add_kernel(kernel);
        constexpr std::size_t chunk = 60000;
        for (std::size_t done = 0; done < spec.filler_bytes; done += chunk) {
            emit(debug_, spv::OpString, Words{next_++} + literal(std::string(chunk, 'x')));
        }
    }

    Bytes finish() const {
        constexpr std::uint32_t version_1_2 = 0x10200;
        const Words all = Words{spv::MagicNumber, version_1_2, 0, next_, 0} + preamble() +
                          entries_ + modes_ + debug_ + decorations_ + globals_ + functions_;
        const auto* first = reinterpret_cast<const std::uint8_t*>(all.data());
        return {first, first + 4 * all.size()};
    }

private:
    Words preamble() const {
        Words words;
        for (const spv::Capability capability :
             {spv::CapabilityAddresses, spv::CapabilityLinkage, spv::CapabilityKernel,
              spv::CapabilityVector16, spv::CapabilityFloat16, spv::CapabilityFloat64,
              spv::CapabilityInt64, spv::CapabilityInt16, spv::CapabilityInt8,
              spv::CapabilityImageBasic, spv::CapabilitySubgroupDispatch}) {
            emit(words, spv::OpCapability, {capability});
        }
        Words extensions;
        if (spec_.function_pointer) {
            emit(words, spv::OpCapability, {spv::CapabilityFunctionPointersINTEL});
            emit(extensions, spv::OpExtension, literal("SPV_INTEL_function_pointers"));
        }
        if (spec_.vector_backend) {
            emit(words, spv::OpCapability, {spv::CapabilityVectorComputeINTEL});
            emit(extensions, spv::OpExtension, literal("SPV_INTEL_vector_compute"));
        }
        emit(extensions, spv::OpMemoryModel,
             {spv::AddressingModelPhysical64, spv::MemoryModelOpenCL});
        return words + extensions;
    }

    // Types are declared once each.
    Id declare(spv::Op opcode, const Words& operands) {
        const auto [entry, added] = types_.try_emplace(Words{opcode} + operands, next_);
        if (added) emit(globals_, opcode, Words{next_++} + operands);
        return entry->second;
    }

    Id value(Words& section, spv::Op opcode, Id type, const Words& operands) {
        emit(section, opcode, Words{type, next_} + operands);
        return next_++;
    }

    Id void_type() { return declare(spv::OpTypeVoid, {}); }
    Id word_type() { return declare(spv::OpTypeInt, {32, 0}); }
    Id word(std::uint32_t number) {
        return value(globals_, spv::OpConstant, word_type(), {number});
    }
    Id pointer(spv::StorageClass storage, Id to) {
        return declare(spv::OpTypePointer, {storage, to});
    }

    void link(Id id, const std::string& name, spv::LinkageType linkage) {
        emit(decorations_, spv::OpDecorate,
             Words{id, spv::DecorationLinkageAttributes} + literal(name) + Words{linkage});
    }

    Id record_type(const Type& record) {
        Words members;
        for (const Type& member : record.members) members.push_back(type_of(member));
        const Id id = next_++;
        emit(globals_, spv::OpTypeStruct, Words{id} + members);
        if (record.kind == Type::packed_record) {
            emit(decorations_, spv::OpDecorate, {id, spv::DecorationCPacked});
        }
        return id;
    }

    Id type_of(const Type& type) {
        switch (type.kind) {
            case Type::buffer:
                return pointer(spv::StorageClassCrossWorkgroup, word_type());
            case Type::local:
                return pointer(spv::StorageClassWorkgroup, word_type());
            case Type::image:
                return declare(spv::OpTypeImage,
                               {void_type(), spv::Dim2D, 0, 0, 0, 0, spv::ImageFormatUnknown,
                                spv::AccessQualifierReadOnly});
            case Type::sampler:
                return declare(spv::OpTypeSampler, {});
            case Type::integer:
                return declare(spv::OpTypeInt, {8 * type.count, 0});
            case Type::real:
                return declare(spv::OpTypeFloat, {8 * type.count});
            case Type::vector:
                return declare(spv::OpTypeVector, {type_of(type.members[0]), type.count});
            case Type::array:
                return declare(spv::OpTypeArray, {type_of(type.members[0]), word(type.count)});
            case Type::opaque:
                return declare(spv::OpTypeOpaque, literal("unsized"));
            default:
                return record_type(type);
        }
    }

    void add_constant(const ConstantSpec& constant) {
        const Id id = value(globals_, spv::OpSpecConstant, type_of({Type::integer, constant.bytes}),
                            Words(constant.bytes == 8 ? 2 : 1));
        emit(decorations_, spv::OpDecorate, {id, spv::DecorationSpecId, constant.id});
    }

    void add_variable(const std::string& name) {
        const Id variable = value(globals_, spv::OpVariable, type_of({Type::buffer}),
                                  {spv::StorageClassCrossWorkgroup, word(0)});
        variables_.push_back(variable);
        link(variable, name, spv::LinkageTypeExport);
        if (spec_.variable_is_constant)
            emit(decorations_, spv::OpDecorate, {variable, spv::DecorationConstant});
    }

    Id built_in(spv::BuiltIn which, const std::string& name) {
        const auto [entry, added] = built_ins_.try_emplace(which);
        if (added) {
            entry->second =
                value(globals_, spv::OpVariable, pointer(spv::StorageClassInput, word_type()),
                      {spv::StorageClassInput});
            emit(decorations_, spv::OpDecorate, {entry->second, spv::DecorationBuiltIn, which});
            link(entry->second, name, spv::LinkageTypeImport);
        }
        return entry->second;
    }

    Id begin_function(const std::vector<Type>& arguments) {
        const auto by_value = [](const Type& type) { return type.kind >= Type::record; };
        Words types;
        for (const Type& argument : arguments) {
            const Id type = type_of(argument);
            types.push_back(by_value(argument) ? pointer(spv::StorageClassFunction, type) : type);
        }
        const Id signature = declare(spv::OpTypeFunction, Words{void_type()} + types);
        const Id function = value(functions_, spv::OpFunction, void_type(), {0, signature});
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const Id parameter = value(functions_, spv::OpFunctionParameter, types[i], {});
            if (!by_value(arguments[i])) continue;
            emit(decorations_, spv::OpDecorate,
                 {parameter, spv::DecorationFuncParamAttr, spv::FunctionParameterAttributeByVal});
        }
        return function;
    }

    void end_function() {
        emit(functions_, spv::OpReturn, {});
        emit(functions_, spv::OpFunctionEnd, {});
    }

    Id add_helper(Id variable_to_read) {
        const Id function = begin_function({});
        emit(functions_, spv::OpLabel, {next_++});
        if (variable_to_read != 0) value(functions_, spv::OpLoad, word_type(), {variable_to_read});
        end_function();
        return function;
    }

    void use_private_array(std::uint32_t length) {
        const Id type = type_of({Type::array, length, {{Type::integer, 4}}});
        const Id array =
            value(functions_, spv::OpVariable, pointer(spv::StorageClassFunction, type),
                  {spv::StorageClassFunction});
        const Id element = value(functions_, spv::OpInBoundsAccessChain,
                                 pointer(spv::StorageClassFunction, word_type()), {array, word(1)});
        emit(functions_, spv::OpStore, {element, word(7)});
        value(functions_, spv::OpLoad, word_type(), {element});
    }

    void call_through_pointer(Id function) {
        const Id type =
            pointer(spv::StorageClassCodeSectionINTEL, declare(spv::OpTypeFunction, {void_type()}));
        const Id address = value(globals_, spv::OpConstantFunctionPointerINTEL, type, {function});
        value(functions_, spv::OpFunctionPointerCallINTEL, void_type(), {address});
    }

    void add_kernel(const KernelSpec& kernel) {
        Words interface;
        if (kernel.reads_simd_width) {
            interface.push_back(built_in(spv::BuiltInSubgroupSize, "__spirv_BuiltInSubgroupSize"));
        }
        const Id helper = add_helper(interface.empty() ? 0 : interface[0]);
        const Id function = begin_function(kernel.arguments);
        emit(functions_, spv::OpLabel, {next_++});
        if (kernel.private_words != 0) use_private_array(kernel.private_words);
        value(functions_, spv::OpFunctionCall, void_type(), {helper});
        for (const Id variable : kernel.avoids_variable ? Words{} : variables_) {
            if (spec_.variable_is_constant) {
                value(functions_, spv::OpLoad, word_type(), {variable});
            } else {
                emit(functions_, spv::OpStore, {variable, word(1)});
            }
        }
        if (kernel.barrier != Barrier::none) {
            const Id scope =
                word(kernel.barrier == Barrier::device ? spv::ScopeDevice : spv::ScopeWorkgroup);
            emit(functions_, spv::OpControlBarrier, {scope, scope, word(0)});
        }
        if (import_ != 0) value(functions_, spv::OpFunctionCall, void_type(), {import_});
        if (spec_.function_pointer) call_through_pointer(helper);
        end_function();
        emit(entries_, spv::OpEntryPoint,
             Words{spv::ExecutionModelKernel, function} + literal(kernel.name) + interface);
        add_attributes(kernel, function);
    }

    void add_attributes(const KernelSpec& kernel, Id function) {
        constexpr std::uint32_t mode_maximum_registers = 6461;
        const auto mode = [&](std::uint32_t which, const Words& operands) {
            if (operands[0] != 0)
                emit(modes_, spv::OpExecutionMode, Words{function, which} + operands);
        };
        const Dim3 group = kernel.required_group.value_or(Dim3{});
        mode(spv::ExecutionModeLocalSize, {group[0], group[1], group[2]});
        mode(spv::ExecutionModeSubgroupSize, {kernel.required_simd});
        mode(mode_maximum_registers, {kernel.maximum_registers});
        if (kernel.threads_per_eu != 0) {
            emit(decorations_, spv::OpDecorate,
                 Words{function, spv::DecorationUserSemantic} +
                     literal("num-thread-per-eu " + std::to_string(kernel.threads_per_eu)));
        }
        if (spec_.vector_backend) {
            emit(decorations_, spv::OpDecorate,
                 {function, spv::DecorationVectorComputeFunctionINTEL});
        }
    }

    const ModuleSpec& spec_;
    Id next_ = 1;
    Words variables_;
    Id import_ = 0;
    std::map<Words, Id> types_;
    std::map<spv::BuiltIn, Id> built_ins_;
    Words entries_, modes_, debug_, decorations_, globals_, functions_;
};

}  // namespace

Bytes build_spirv(const ModuleSpec& spec) { return Builder(spec).finish(); }

Bytes spirv_with(const std::vector<std::string>& names) {
    ModuleSpec spec;
    for (const std::string& name : names) spec.kernels.push_back({name});
    return build_spirv(spec);
}

}  // namespace zeshim::fake
