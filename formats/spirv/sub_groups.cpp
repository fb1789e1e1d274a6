// Which kernels could tell that their SIMD width, or the size of their groups, has changed.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/spirv/index.hpp"

namespace zeshim::spirv {
namespace {

struct Opcodes {
    Word first;
    Word last;
};

// Vendor instructions that each work-item runs for itself. Any other may span the sub-group, as
// shuffles, block reads, matrices and inline assembly do.
constexpr std::array<Opcodes, 15> per_item_extensions{{
    {newer::op_untyped_variable, newer::op_untyped_in_bounds_access_chain},
    {newer::op_untyped_ptr_access_chain, newer::op_untyped_prefetch},
    {spv::OpSDotKHR, spv::OpSUDotAccSatKHR},
    {spv::OpUCountLeadingZerosINTEL, spv::OpUMul32x16INTEL},
    {spv::OpAtomicFMinEXT, spv::OpAtomicFMaxEXT},
    {spv::OpAssumeTrueKHR, spv::OpExpectKHR},
    {spv::OpVariableLengthArrayINTEL, spv::OpRestoreMemoryINTEL},
    {spv::OpLoopControlINTEL, spv::OpLoopControlINTEL},
    {spv::OpPtrCastToCrossWorkgroupINTEL, spv::OpCrossWorkgroupCastToPtrINTEL},
    {spv::OpAtomicFAddEXT, spv::OpAtomicFAddEXT},
    {6116, 6117},  // bfloat16 conversions
    {6145, 6145},  // arithmetic fence
    {6242, 6242},  // ternary bitwise function
    {6426, 6426},  // rounding to TF32
    {6428, 6429},  // masked gather and scatter
}};

// Where an instruction names the work-items that execute it together, or 0.
Word scope_position(Word opcode) {
    const auto within = [&](Word first, Word last) { return opcode >= first && opcode <= last; };
    if (opcode == spv::OpControlBarrier || opcode == spv::OpGroupWaitEvents ||
        within(spv::OpGroupCommitReadPipe, spv::OpGroupCommitWritePipe) ||
        within(spv::OpControlBarrierArriveINTEL, spv::OpControlBarrierWaitINTEL)) {
        return 1;
    }
    if (within(spv::OpGroupAsyncCopy, spv::OpGroupSMax) ||
        within(spv::OpGroupReserveReadPipePackets, spv::OpGroupReserveWritePipePackets) ||
        within(spv::OpGroupNonUniformElect, spv::OpGroupNonUniformQuadSwap) ||
        within(spv::OpGroupIMulKHR, spv::OpGroupLogicalXorKHR)) {
        return 3;
    }
    return 0;
}

bool spans_sub_group(const Index& index, const Instruction& instruction) {
    const Word opcode = instruction.opcode();
    if (const Word scope = scope_position(opcode)) {
        const auto value = index.integer(instruction[scope]);
        return !value || *value > spv::ScopeWorkgroup;
    }
    // A named barrier waits for a number of sub-groups.
    if (opcode == spv::OpNamedBarrierInitialize || opcode == spv::OpMemoryNamedBarrier) return true;
    if (is_extended(instruction)) {
        return index.instruction_set(instruction[3]) == InstructionSet::other;
    }
    return opcode > spv::OpPtrDiff &&
           std::none_of(per_item_extensions.begin(), per_item_extensions.end(), [&](Opcodes known) {
               return opcode >= known.first && opcode <= known.last;
           });
}

// OpenMP offload code asks for these by their OpenCL names.
constexpr std::array<std::string_view, 8> work_item_queries{
    "_Z12get_work_dimv",    "_Z13get_global_idj",  "_Z12get_local_idj",   "_Z12get_group_idj",
    "_Z15get_global_sizej", "_Z14get_local_sizej", "_Z14get_num_groupsj", "_Z17get_global_offsetj"};

// An import is judged by its name, since its code is not here.
bool is_harmless_import(std::string_view name) {
    const auto has = [&](std::string_view part) { return name.find(part) != name.npos; };
    if (has("__spirv_BuiltIn")) return !has("Subgroup") && !has("INTEL");
    return name.starts_with("__devicelib_") || has("__spirv_ocl_") ||
           std::ranges::find(work_item_queries, name) != work_item_queries.end();
}

bool is_sub_group_variable(const Index& index, const Instruction& variable) {
    const Attributes& said = index.attributes(variable[2]);
    if (said.built_in) {
        return *said.built_in < spv::BuiltInNumWorkgroups ||
               *said.built_in > spv::BuiltInGlobalLinearId;
    }
    return said.linkage_name.starts_with("__spirv_") && !is_harmless_import(said.linkage_name);
}

bool ties_to_width(const Index& index, const Instruction& instruction) {
    if (instruction.offset() < index.globals_end) {
        return is_variable(instruction) && is_sub_group_variable(index, instruction);
    }
    if (instruction.opcode() != spv::OpFunction) return spans_sub_group(index, instruction);
    const Attributes& said = index.attributes(instruction[2]);
    return said.fixes_sub_groups || (!index.function_around(instruction.offset())->has_body &&
                                     !is_harmless_import(said.linkage_name));
}

std::string explain(const Index& index, const Instruction& cause) {
    const Attributes& said = index.attributes(cause.result());
    if (cause.opcode() == spv::OpFunction) {
        if (said.fixes_sub_groups) return "requires a sub-group size";
        return fmt::format("calls the imported function {}", shorten(said.linkage_name));
    }
    if (is_variable(cause)) {
        if (said.linkage_name.empty())
            return fmt::format("reads built-in {}", said.built_in.value_or(0));
        return fmt::format("reads {}", shorten(said.linkage_name));
    }
    return fmt::format("uses SPIR-V instruction {}, which may span the sub-group", cause.opcode());
}

}  // namespace

std::optional<std::string> Module::simd_dependence(const Kernel& kernel) const {
    if (kernel.required_simd)
        return fmt::format("requires sub-group size {}", *kernel.required_simd);
    if (index_->vector_backend) return "is written for the vector back end";
    const Instruction cause = index_->width_dependence.find(*index_, kernel, ties_to_width);
    if (!cause) return std::nullopt;
    return explain(*index_, cause);
}

bool Module::reaches_group_operation(const Kernel& kernel) const {
    const auto is_collective = [](const Index& /*index*/, const Instruction& instruction) {
        return scope_position(instruction.opcode()) != 0;
    };
    return static_cast<bool>(index_->group_operation.find(*index_, kernel, is_collective));
}

}  // namespace zeshim::spirv
