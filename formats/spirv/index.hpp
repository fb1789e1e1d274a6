#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/spirv/instruction.hpp"
#include "formats/spirv/module.hpp"
#include "formats/spirv/reach.hpp"

namespace zeshim::spirv {

// What decorations and execution modes say about one id.
struct Attributes {
    bool by_value = false;
    bool packed = false;
    bool constant = false;
    bool host_writes = false;
    bool imported = false;
    bool entry_point = false;
    bool in_group = false;  // a target of OpGroupDecorate
    bool fixes_sub_groups = false;
    bool has_group_bound = false;
    bool is_vector_function = false;
    std::string_view linkage_name;
    std::string_view host_name;
    std::optional<Word> built_in;
    std::optional<Word> spec_id;
    // These three fields are the offsets of the instructions that set them, or 0.
    Word group_size_mode = 0;
    Word simd_mode = 0;
    Word register_pin = 0;
};

// A type's size and alignment, as OpenCL C lays the type out.
struct Layout {
    Word size = 0;
    Word alignment = 1;
    Word depth = 0;
    bool holds_array = false;
};

struct Function {
    Id id = 0;
    Word begin = 0;  // word offsets, OpFunctionEnd included
    Word end = 0;
    bool has_body = false;
    std::vector<Id> parameters;
    Id forwards_to = 0;  // set if this function only passes its parameters on to that one
};

enum class InstructionSet : std::uint8_t { opencl, debug_info, shader_debug_info, other };

inline bool is_debug_set(InstructionSet set) {
    return set == InstructionSet::debug_info || set == InstructionSet::shader_debug_info;
}

struct Module::Index {
    explicit Index(ByteView module);

    Instruction at(Word offset) const { return {code, offset}; }
    Instructions all() const { return {code, header_words, size}; }
    Instructions globals() const { return {code, header_words, globals_end}; }
    Instructions names() const { return {code, names_begin_, names_end_}; }
    Instructions body(const Function& function) const {
        return {code, function.begin, function.end};
    }

    Instruction definition(Id id) const;  // empty if the id is not defined
    Instruction type_of(Id value) const { return definition(definition(value).result_type()); }
    const Attributes& attributes(Id id) const;
    std::optional<Layout> layout(Id type) const;
    // Returns nothing unless `type` is a struct that has a layout and this member.
    std::optional<Word> member_offset(Id type, std::int64_t member) const;
    // Returns a constant's value, sign-extended. Returns nothing unless the constant is an integer
    // that specialisation cannot change.
    std::optional<std::int64_t> integer(Id constant) const;
    const Function* function(Id id) const;
    const Function* function_around(Word offset) const;
    std::size_t number_of(const Function& function) const {
        return static_cast<std::size_t>(&function - functions.data());
    }
    const Function& entry_function(const Kernel& kernel) const;
    // Returns the function that a kernel's entry point wraps, or else the entry function itself.
    const Function& implementation(const Kernel& kernel) const;
    bool has_vector_kernel() const;

    InstructionSet instruction_set(Id import) const;
    bool is_debug_info(const Instruction& instruction) const;
    bool is_line_or_debug_info(const Instruction& instruction) const;
    // Returns the id's name, shortened for a message, or "%id". Each call may search all names.
    std::string describe(Id id) const;

    ByteView code;
    Word size = 0;  // in words
    Word bound = 0;
    Word globals_end = 0;
    Word pointer_bytes = 8;
    std::vector<Function> functions;
    std::vector<Word> entry_points;
    std::vector<Word> variables;  // the offsets of the variables at module scope
    std::map<Word, Word> spec_constant_sizes;
    bool has_function_pointers = false;
    bool has_indirect_functions = false;
    bool states_opencl_c = false;
    bool has_debug_info = false;
    bool vector_backend = false;
    bool from_triton = false;
    std::vector<Id> without_contraction;  // the functions that have the mode ContractionOff

    // Module fills the fields below.
    std::vector<Kernel> kernels;
    std::map<std::string_view, std::size_t> kernel_numbers;
    Traits traits;

    Reach width_dependence;
    Reach splice_mark;
    Reach generic_local;
    Reach group_operation;

private:
    void define(const Instruction& instruction, bool in_function);
    void guess_definition(const Instruction& instruction, bool in_function);
    void set_definition(Id id, Word offset);
    void read_global(const Instruction& instruction);
    void read_decoration(const Instruction& instruction);
    void read_execution_mode(const Instruction& instruction);
    void read_group_decoration(const Instruction& instruction);
    void read_type(const Instruction& instruction);
    void read_function(Function& function);
    std::optional<Layout> measure(const Instruction& type);
    std::optional<Layout> measure_struct(const Instruction& type);

    // Memory grows with the module's size, not its bound: ids past the size go to the sparse map.
    std::vector<Word> definitions_;
    std::map<Id, Word> sparse_definitions_;
    std::map<Id, Attributes> attributes_;
    std::map<Id, Layout> layouts_;
    std::map<Id, Words> member_offsets_;
    std::map<Id, InstructionSet> instruction_sets_;
    Word names_begin_ = 0;
    Word names_end_ = 0;
    Id last_struct_ = 0;
};

using Index = Module::Index;

// Cuts a name from the module to a length that suits a message.
std::string shorten(std::string_view name);

}  // namespace zeshim::spirv
