#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.hpp>

#include "base/bytes.hpp"

namespace zeshim::spirv {

using Word = std::uint32_t;
using Id = std::uint32_t;
using Words = std::vector<Word>;

inline constexpr Word header_words = 5;
inline constexpr Word version_word = 1;
inline constexpr Word bound_word = 3;

// Numbers that the oldest supported SPIRV-Headers lack.
namespace newer {
inline constexpr Word op_type_untyped_pointer = 4417;
inline constexpr Word op_untyped_variable = 4418;
inline constexpr Word op_untyped_access_chain = 4419;
inline constexpr Word op_untyped_in_bounds_access_chain = 4420;
inline constexpr Word op_untyped_ptr_access_chain = 4423;
inline constexpr Word op_untyped_in_bounds_ptr_access_chain = 4424;
inline constexpr Word op_untyped_prefetch = 4426;
inline constexpr Word op_ext_inst_with_forward_refs = 4433;
inline constexpr Word decoration_host_access_draft = 6147;
inline constexpr Word decoration_host_access = 6188;
inline constexpr Word mode_named_subgroup_size = 6446;
inline constexpr Word mode_maximum_registers = 6461;
inline constexpr Word mode_maximum_registers_id = 6462;
inline constexpr Word mode_named_maximum_registers = 6463;
}  // namespace newer

// The caller's buffer need not be aligned.
inline Word word_at(ByteView code, Word offset) {
    Word word = 0;
    std::memcpy(&word, code.data() + std::size_t{offset} * sizeof(Word), sizeof(Word));
    return word;
}

// A view of one instruction. Reading past its end throws FormatError.
class Instruction {
public:
    Instruction() = default;  // stands for "none": an OpNop of no words
    Instruction(ByteView code, Word offset);

    explicit operator bool() const { return size_ != 0; }
    Word opcode() const { return opcode_; }
    Word size() const { return size_; }
    Word offset() const { return offset_; }  // in words, from the start of the module
    Word end() const { return offset_ + size_; }
    ByteView bytes() const { return {data_, size_ * sizeof(Word)}; }
    Words words(Word first = 0) const;

    Word operator[](Word position) const {
        if (position >= size_) throw_truncated();
        return word_at(bytes(), position);
    }
    std::string_view string(Word position) const;
    Word position_after_string(Word position) const;

    // These return 0 if the instruction has no such id, or if its opcode is unknown.
    Id result() const;
    Id result_type() const;

    // Calls `visit(id, position)` for each word that is or may be the id of an operand. In an
    // unknown instruction, that is every word.
    template <typename Visit>
    void for_each_id(const Visit& visit) const {
        const Shape known = shape();
        for (Word position = 1; position < size_; ++position) {
            const bool literal = position >= known.literals_begin && position < known.literals_end;
            if (!literal && position != known.result) visit((*this)[position], position);
        }
    }

private:
    struct Shape {
        Word result = 0;
        Word literals_begin = 0;
        Word literals_end = 0;
    };

    Shape shape() const;
    Word result_position() const;
    [[noreturn]] void throw_truncated() const;

    const std::uint8_t* data_ = nullptr;
    Word offset_ = 0;
    Word opcode_ = spv::OpNop;
    Word size_ = 0;
};

// The instructions between two word offsets.
class Instructions {
public:
    class Iterator {
    public:
        Iterator(ByteView code, Word offset) : code_(code) { move_to(offset); }
        const Instruction& operator*() const { return current_; }
        void operator++() { move_to(current_.end()); }
        bool operator!=(std::nullptr_t) const { return static_cast<bool>(current_); }

    private:
        void move_to(Word offset) {
            const bool more = offset < code_.size() / sizeof(Word);
            current_ = more ? Instruction(code_, offset) : Instruction();
        }

        ByteView code_;
        Instruction current_;
    };

    Instructions(ByteView code, Word begin, Word end)
        : code_(code.first(std::size_t{end} * sizeof(Word))), begin_(begin) {}
    Iterator begin() const { return {code_, begin_}; }
    static std::nullptr_t end() { return nullptr; }

private:
    ByteView code_;
    Word begin_;
};

bool is_variable(const Instruction& instruction);
bool is_pointer_type(const Instruction& instruction);
bool is_extended(const Instruction& instruction);
// Whether this is a name or a decoration, which describes its first operand without using it.
bool is_annotation(const Instruction& instruction);
bool is_execution_mode(const Instruction& instruction);
// Whether the instruction holds further operands of the instruction before it.
bool is_continuation(const Instruction& instruction);

// Collects the instructions of a module that is being written.
class Writer {
public:
    void copy(ByteView code) { code_.insert(code_.end(), code.begin(), code.end()); }
    void copy(const Instruction& instruction) { copy(instruction.bytes()); }
    void copy_header(ByteView module) { copy(module.first(header_words * sizeof(Word))); }
    void add(Word opcode, std::initializer_list<Word> operands, std::span<const Word> more = {});
    void set_word(Word offset, Word value);

    ByteView bytes() const { return code_; }
    Bytes take() { return std::move(code_); }

private:
    Bytes code_;
};

Words encode_string(std::string_view chars);

}  // namespace zeshim::spirv
