#include "formats/spirv/index.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace zeshim::spirv {
namespace {

constexpr Attributes no_attributes;
constexpr Word automatic_registers = 0;

// SYCL's grf_size property. Zero threads leaves the choice to the compiler.
bool pins_registers(std::string_view semantic) {
    constexpr std::string_view prefix = "num-thread-per-eu";
    return semantic.starts_with(prefix) &&
           semantic.find_first_of("123456789", prefix.size()) != std::string_view::npos;
}

InstructionSet classify_set(std::string_view name) {
    if (name == "OpenCL.std") return InstructionSet::opencl;
    if (name == "OpenCL.DebugInfo.100" || name == "DebugInfo" || name == "SPIRV.debug") {
        return InstructionSet::debug_info;
    }
    if (name.starts_with("NonSemantic.Shader.DebugInfo.")) return InstructionSet::shader_debug_info;
    return InstructionSet::other;
}

void merge(Attributes& target, const Attributes& group) {
    target.in_group = true;
    target.by_value |= group.by_value;
    target.packed |= group.packed;
    target.constant |= group.constant;
    target.host_writes |= group.host_writes;
    target.imported |= group.imported;
    if (!group.linkage_name.empty()) target.linkage_name = group.linkage_name;
    if (!group.host_name.empty()) target.host_name = group.host_name;
    if (group.built_in) target.built_in = group.built_in;
    if (group.spec_id) target.spec_id = group.spec_id;
    if (group.register_pin != 0) target.register_pin = group.register_pin;
}

ByteView checked(ByteView code) {
    if (!is_spirv(code)) throw FormatError("not a SPIR-V module");
    if (code.size() > max_module_bytes) {
        throw FormatError(fmt::format("the module is larger than {} bytes", max_module_bytes));
    }
    if (code.size() % sizeof(Word) != 0) throw FormatError("the SPIR-V module ends within a word");
    return code;
}

}  // namespace

Index::Index(ByteView module)
    : code(checked(module)),
      size(static_cast<Word>(code.size() / sizeof(Word))),
      bound(word_at(code, bound_word)),
      globals_end(size),
      definitions_(std::min(bound, size)) {
    bool in_function = false;
    for (const Instruction& instruction : all()) {
        const Word opcode = instruction.opcode();
        if (opcode == spv::OpFunction) {
            if (in_function) throw FormatError("a SPIR-V function begins inside another");
            in_function = true;
            globals_end = std::min(globals_end, instruction.offset());
            functions.push_back({.id = instruction[2], .begin = instruction.offset()});
        }
        define(instruction, in_function);
        has_function_pointers |= opcode == spv::OpConstantFunctionPointerINTEL ||
                                 opcode == spv::OpFunctionPointerCallINTEL;
        if (!in_function) {
            read_global(instruction);
        } else if (opcode == spv::OpFunctionEnd) {
            in_function = false;
            functions.back().end = instruction.end();
            read_function(functions.back());
        }
    }
    if (in_function) throw FormatError("the SPIR-V module ends inside a function");
}

void Index::define(const Instruction& instruction, bool in_function) {
    const Id id = instruction.result();
    if (id == 0) {
        guess_definition(instruction, in_function);
        return;
    }
    if (id >= bound) throw FormatError(fmt::format("SPIR-V id {} is past the module's bound", id));
    if (definition(id).result() == id)
        throw FormatError(fmt::format("SPIR-V id {} is defined twice", id));
    set_definition(id, instruction.offset());
}

// An unknown instruction may define an id, whose decorations must then go wherever it goes. A
// known definition that comes later overrides the guess.
void Index::guess_definition(const Instruction& instruction, bool in_function) {
    if (instruction.opcode() <= spv::OpPtrDiff || is_annotation(instruction)) return;
    if (instruction.size() < 2) return;
    const Instruction first = definition(instruction[1]);
    const bool typed = first && first.offset() < globals_end && first.result_type() == 0;
    Id id = 0;
    if (typed && instruction.size() > 2) id = instruction[2];
    if (!first && !in_function) id = instruction[1];
    if (id != 0 && id < bound && !definition(id)) set_definition(id, instruction.offset());
}

void Index::set_definition(Id id, Word offset) {
    (id < definitions_.size() ? definitions_[id] : sparse_definitions_[id]) = offset;
}

void Index::read_global(const Instruction& instruction) {
    switch (instruction.opcode()) {
        case spv::OpMemoryModel:
            pointer_bytes = instruction[1] == spv::AddressingModelPhysical32 ? 4 : 8;
            break;
        case spv::OpExtInstImport:
            instruction_sets_[instruction[1]] = classify_set(instruction.string(2));
            has_debug_info |= is_debug_set(instruction_set(instruction[1]));
            break;
        case spv::OpCapability:
            has_function_pointers |= instruction[1] == spv::CapabilityFunctionPointersINTEL;
            break;
        case spv::OpSource:
            states_opencl_c |= instruction[1] == spv::SourceLanguageOpenCL_C;
            break;
        case spv::OpModuleProcessed:
            // The two forms of debug information name their producer here and in a string.
            from_triton |= instruction.string(1) == "Debug info producer: triton";
            break;
        case spv::OpString:
            from_triton |= instruction.string(2) == "triton";
            break;
        case spv::OpEntryPoint:
            entry_points.push_back(instruction.offset());
            attributes_[instruction[2]].entry_point = true;
            break;
        case spv::OpExecutionMode:
        case spv::OpExecutionModeId:
            read_execution_mode(instruction);
            break;
        case spv::OpName:
            if (names_begin_ == 0) names_begin_ = instruction.offset();
            names_end_ = instruction.end();
            break;
        case spv::OpDecorate:
        case spv::OpDecorateString:
            read_decoration(instruction);
            break;
        case spv::OpGroupDecorate:
            read_group_decoration(instruction);
            break;
        case spv::OpVariable:
        case newer::op_untyped_variable:
            variables.push_back(instruction.offset());
            break;
        case spv::OpSpecConstant:
        case spv::OpSpecConstantFalse:
        case spv::OpSpecConstantTrue:
            if (const auto spec_id = attributes(instruction[2]).spec_id) {
                const auto type = layout(instruction[1]);
                if (!type) throw FormatError("a specialisation constant has no size");
                spec_constant_sizes.emplace(*spec_id, type->size);
            }
            break;
        default:
            read_type(instruction);
    }
}

void Index::read_decoration(const Instruction& instruction) {
    const Id target = instruction[1];
    switch (instruction[2]) {
        case spv::DecorationFuncParamAttr:
            if (instruction[3] == spv::FunctionParameterAttributeByVal) {
                attributes_[target].by_value = true;
            }
            break;
        case spv::DecorationCPacked:
            attributes_[target].packed = true;
            break;
        case spv::DecorationConstant:
            attributes_[target].constant = true;
            break;
        case spv::DecorationBuiltIn:
            attributes_[target].built_in = instruction[3];
            break;
        case spv::DecorationSpecId:
            attributes_[target].spec_id = instruction[3];
            break;
        case spv::DecorationLinkageAttributes:
            attributes_[target].linkage_name = instruction.string(3);
            attributes_[target].imported =
                instruction[instruction.position_after_string(3)] == spv::LinkageTypeImport;
            break;
        case spv::DecorationUserSemantic:
            if (pins_registers(instruction.string(3))) {
                attributes_[target].register_pin = instruction.offset();
            }
            break;
        case newer::decoration_host_access:
        case newer::decoration_host_access_draft:
            // The two forms number their values differently. Only 0 rules out writing in both.
            attributes_[target].host_writes = instruction[3] != 0;
            attributes_[target].host_name = instruction.string(4);
            break;
        case spv::DecorationReferencedIndirectlyINTEL:
            has_indirect_functions = true;
            break;
        case spv::DecorationVectorComputeFunctionINTEL:
            vector_backend = attributes_[target].is_vector_function = true;
            break;
        default:
            break;
    }
}

void Index::read_execution_mode(const Instruction& instruction) {
    Attributes& target = attributes_[instruction[1]];
    switch (instruction[2]) {
        case spv::ExecutionModeLocalSize:
        case spv::ExecutionModeLocalSizeId:
            target.group_size_mode = instruction.offset();
            break;
        case spv::ExecutionModeSubgroupSize:
            target.simd_mode = instruction.offset();
            [[fallthrough]];
        case spv::ExecutionModeSubgroupsPerWorkgroup:
        case spv::ExecutionModeSubgroupsPerWorkgroupId:
        case newer::mode_named_subgroup_size:
            target.fixes_sub_groups = true;
            break;
        case spv::ExecutionModeMaxWorkgroupSizeINTEL:
            target.has_group_bound = true;
            break;
        case spv::ExecutionModeContractionOff:
            without_contraction.push_back(instruction[1]);
            break;
        case newer::mode_named_maximum_registers:
            if (instruction[3] == automatic_registers) break;
            [[fallthrough]];
        case newer::mode_maximum_registers:
        case newer::mode_maximum_registers_id:
            target.register_pin = instruction.offset();
            break;
        default:
            break;
    }
}

void Index::read_group_decoration(const Instruction& instruction) {
    const Attributes group = attributes(instruction[1]);
    for (const Id target : instruction.words(2)) merge(attributes_[target], group);
}

// Stops at the first instruction that a wrapper would not hold.
void Index::read_function(Function& function) {
    Id callee = 0;
    for (const Instruction& instruction : body(function)) {
        switch (instruction.opcode()) {
            case spv::OpFunctionParameter:
                function.parameters.push_back(instruction[2]);
                break;
            case spv::OpLabel:
                function.has_body = true;
                break;
            case spv::OpFunctionCall:
                if (callee != 0 || instruction.words(4) != function.parameters) return;
                callee = instruction[3];
                break;
            case spv::OpReturn:
                function.forwards_to = callee;
                return;
            case spv::OpFunction:
                break;
            default:
                if (function.has_body && !is_line_or_debug_info(instruction)) return;
        }
    }
}

Instruction Index::definition(Id id) const {
    if (id < definitions_.size()) {
        return definitions_[id] == 0 ? Instruction() : at(definitions_[id]);
    }
    const auto found = sparse_definitions_.find(id);
    return found == sparse_definitions_.end() ? Instruction() : at(found->second);
}

const Attributes& Index::attributes(Id id) const {
    const auto found = attributes_.find(id);
    return found == attributes_.end() ? no_attributes : found->second;
}

std::optional<std::int64_t> Index::integer(Id constant) const {
    const Instruction value = definition(constant);
    const Instruction type = definition(value.result_type());
    if (type.opcode() != spv::OpTypeInt || type[2] == 0 || type[2] > 64) return std::nullopt;
    if (value.opcode() == spv::OpConstantNull) return 0;
    if (value.opcode() != spv::OpConstant) return std::nullopt;
    const std::uint64_t bits = value[3] | (type[2] > 32 ? std::uint64_t{value[4]} << 32 : 0);
    const Word unused = 64 - type[2];
    return static_cast<std::int64_t>(bits << unused) >> unused;
}

const Function* Index::function(Id id) const {
    const Instruction found = definition(id);
    return found.opcode() == spv::OpFunction ? function_around(found.offset()) : nullptr;
}

const Function* Index::function_around(Word offset) const {
    const auto found = std::partition_point(functions.begin(), functions.end(),
                                            [&](const Function& f) { return f.end <= offset; });
    return found != functions.end() && found->begin <= offset ? &*found : nullptr;
}

const Function& Index::entry_function(const Kernel& kernel) const {
    const Function* entry = function(kernel.function_id);
    if (entry == nullptr)
        throw FormatError(fmt::format("kernel {} has no code", shorten(kernel.name)));
    return *entry;
}

const Function& Index::implementation(const Kernel& kernel) const {
    const Function& entry = entry_function(kernel);
    const Function* callee = function(entry.forwards_to);
    const bool wrapped = callee != nullptr && !attributes(callee->id).entry_point &&
                         callee->parameters.size() == entry.parameters.size();
    return wrapped ? *callee : entry;
}

bool Index::has_vector_kernel() const {
    return std::ranges::any_of(entry_points, [&](Word offset) {
        const Function* entry = function(at(offset)[2]);
        return entry == nullptr || attributes(entry->id).is_vector_function ||
               attributes(entry->forwards_to).is_vector_function;
    });
}

InstructionSet Index::instruction_set(Id import) const {
    const auto found = instruction_sets_.find(import);
    return found == instruction_sets_.end() ? InstructionSet::other : found->second;
}

bool Index::is_debug_info(const Instruction& instruction) const {
    return is_extended(instruction) && is_debug_set(instruction_set(instruction[3]));
}

bool Index::is_line_or_debug_info(const Instruction& instruction) const {
    return instruction.opcode() == spv::OpLine || instruction.opcode() == spv::OpNoLine ||
           is_debug_info(instruction);
}

std::string Index::describe(Id id) const {
    if (const auto name = attributes(id).linkage_name; !name.empty()) return shorten(name);
    for (const Instruction& instruction : names()) {
        if (instruction.opcode() == spv::OpName && instruction[1] == id) {
            return shorten(instruction.string(2));
        }
    }
    return fmt::format("%{}", id);
}

std::string shorten(std::string_view name) {
    constexpr std::size_t longest = 200;
    return name.size() <= longest ? std::string(name)
                                  : fmt::format("{}...", name.substr(0, longest));
}

}  // namespace zeshim::spirv
