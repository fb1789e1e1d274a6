#include "formats/spirv/instruction.hpp"

#include <fmt/core.h>

#include <utility>

namespace zeshim::spirv {
namespace {

constexpr Word to_the_end = spv::OpCodeMask;

using Positions = std::pair<Word, Word>;

// The mask and the alignment are literals; what follows them names scopes.
Positions memory_operands(const Instruction& instruction, Word mask) {
    const bool aligned =
        mask < instruction.size() && (instruction[mask] & spv::MemoryAccessAlignedMask) != 0;
    return {mask, mask + (aligned ? 2 : 1)};
}

// Where literals stand. One that is missing here is taken for an id, which is always safe.
Positions literal_positions(const Instruction& instruction) {
    switch (instruction.opcode()) {
        case spv::OpCapability:
        case spv::OpExtension:
        case spv::OpExtInstImport:
        case spv::OpMemoryModel:
        case spv::OpModuleProcessed:
        case spv::OpSource:  // its file is a string, and strings always stay
        case spv::OpSourceContinued:
        case spv::OpSourceExtension:
        case spv::OpString:
        case spv::OpTypeFloat:
        case spv::OpTypeInt:
        case spv::OpTypeOpaque:
        case spv::OpTypePipe:
        case spv::OpLoopControlINTEL:
        case spv::OpAsmTargetINTEL:
        case newer::op_type_untyped_pointer:
            return {1, to_the_end};
        case spv::OpDecorate:
        case spv::OpDecorateString:
        case spv::OpExecutionMode:
        case spv::OpLifetimeStart:
        case spv::OpLifetimeStop:
        case spv::OpLine:
        case spv::OpMemberDecorate:
        case spv::OpMemberDecorateString:
        case spv::OpMemberName:
        case spv::OpName:
        case spv::OpSelectionMerge:
        case spv::OpTypeForwardPointer:
            return {2, to_the_end};
        case spv::OpConstant:
        case spv::OpConstantSampler:
        case spv::OpLoopMerge:
        case spv::OpSpecConstant:
        case spv::OpSwitch:  // its labels are left out with its cases
        case spv::OpTypeImage:
        case spv::OpTypeVector:
            return {3, to_the_end};
        case spv::OpBranchConditional:
        case spv::OpCompositeExtract:
        case spv::OpGenericCastToPtrExplicit:
            return {4, to_the_end};
        case spv::OpAsmINTEL:
        case spv::OpCompositeInsert:
        case spv::OpVectorShuffle:
            return {5, to_the_end};
        case spv::OpDecorateId:
        case spv::OpExecutionModeId:
        case spv::OpTypePointer:
            return {2, 3};
        case spv::OpFunction:
        case spv::OpSpecConstantOp:
        case spv::OpVariable:
        case newer::op_untyped_variable:
            return {3, 4};
        case spv::OpExtInst:
        case newer::op_ext_inst_with_forward_refs:
            return {4, 5};
        case spv::OpEntryPoint:
            return {3, instruction.position_after_string(3)};
        case spv::OpCopyMemory:
        case spv::OpStore:
            return memory_operands(instruction, 3);
        case spv::OpCopyMemorySized:
        case spv::OpLoad:
            return memory_operands(instruction, 4);
        default:
            return {0, 0};
    }
}

}  // namespace

Instruction::Instruction(ByteView code, Word offset)
    : data_(code.data() + std::size_t{offset} * sizeof(Word)),
      offset_(offset),
      opcode_(word_at(code, offset) & spv::OpCodeMask),
      size_(word_at(code, offset) >> spv::WordCountShift) {
    if (size_ == 0 || size_ > code.size() / sizeof(Word) - offset) throw_truncated();
}

void Instruction::throw_truncated() const {
    throw FormatError(
        fmt::format("SPIR-V instruction {} at word {} is truncated", opcode_, offset_));
}

Words Instruction::words(Word first) const {
    Words words;
    for (Word position = first; position < size_; ++position) words.push_back((*this)[position]);
    return words;
}

std::string_view Instruction::string(Word position) const {
    if (position >= size_) throw_truncated();
    const std::string_view rest = as_text(bytes().subspan(position * sizeof(Word)));
    const std::size_t length = rest.find('\0');
    if (length == std::string_view::npos) throw_truncated();
    return rest.substr(0, length);
}

Word Instruction::position_after_string(Word position) const {
    return position + static_cast<Word>(string(position).size() / sizeof(Word)) + 1;
}

Word Instruction::result_position() const {
    switch (opcode_) {
        case newer::op_type_untyped_pointer:
            return 1;
        case newer::op_untyped_variable:
        case newer::op_untyped_access_chain:
        case newer::op_untyped_in_bounds_access_chain:
        case newer::op_untyped_ptr_access_chain:
        case newer::op_untyped_in_bounds_ptr_access_chain:
        case newer::op_ext_inst_with_forward_refs:
            return 2;
        case spv::OpAsmTargetINTEL:  // compilers write no result type, whatever the grammar says
            return 1;
        default:
            break;
    }
    bool has_result = false;
    bool has_type = false;
    spv::HasResultAndType(static_cast<spv::Op>(opcode_), &has_result, &has_type);
    if (!has_result) return 0;
    return has_type ? 2 : 1;
}

Id Instruction::result() const {
    const Word position = result_position();
    return position == 0 ? 0 : (*this)[position];
}

Id Instruction::result_type() const { return result_position() == 2 ? (*this)[1] : 0; }

Instruction::Shape Instruction::shape() const {
    const Positions literals = literal_positions(*this);
    return {result_position(), literals.first, literals.second};
}

bool is_variable(const Instruction& instruction) {
    return instruction.opcode() == spv::OpVariable ||
           instruction.opcode() == newer::op_untyped_variable;
}

bool is_pointer_type(const Instruction& instruction) {
    return instruction.opcode() == spv::OpTypePointer ||
           instruction.opcode() == newer::op_type_untyped_pointer;
}

bool is_extended(const Instruction& instruction) {
    return instruction.opcode() == spv::OpExtInst ||
           instruction.opcode() == newer::op_ext_inst_with_forward_refs;
}

bool is_annotation(const Instruction& instruction) {
    switch (instruction.opcode()) {
        case spv::OpDecorate:
        case spv::OpDecorateId:
        case spv::OpDecorateString:
        case spv::OpMemberDecorate:
        case spv::OpMemberDecorateString:
        case spv::OpMemberName:
        case spv::OpName:
            return true;
        default:
            return false;
    }
}

bool is_execution_mode(const Instruction& instruction) {
    return instruction.opcode() == spv::OpExecutionMode ||
           instruction.opcode() == spv::OpExecutionModeId;
}

bool is_continuation(const Instruction& instruction) {
    return instruction.opcode() >= spv::OpTypeStructContinuedINTEL &&
           instruction.opcode() <= spv::OpSpecConstantCompositeContinuedINTEL;
}

void Writer::add(Word opcode, std::initializer_list<Word> operands, std::span<const Word> more) {
    const std::size_t size = 1 + operands.size() + more.size();
    if (size > spv::OpCodeMask) throw FormatError("a SPIR-V instruction would grow too long");
    auto offset = static_cast<Word>(code_.size() / sizeof(Word));
    code_.resize(code_.size() + size * sizeof(Word));
    set_word(offset++, static_cast<Word>(size) << spv::WordCountShift | opcode);
    for (const Word word : operands) set_word(offset++, word);
    for (const Word word : more) set_word(offset++, word);
}

void Writer::set_word(Word offset, Word value) {
    std::memcpy(&code_[std::size_t{offset} * sizeof(Word)], &value, sizeof(Word));
}

Words encode_string(std::string_view chars) {
    Words words(chars.size() / sizeof(Word) + 1);
    if (!chars.empty()) std::memcpy(words.data(), chars.data(), chars.size());
    return words;
}

}  // namespace zeshim::spirv
