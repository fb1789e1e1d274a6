#include "formats/spirv/edit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "formats/spirv/index.hpp"

namespace zeshim::spirv {
namespace {

// Instructions of the debug sets, and word positions in them.
constexpr Word debug_info_none = 0;
constexpr Word debug_template_parameter = 15;
constexpr Word debug_template_value_position = 7;
constexpr Word debug_function = 20;
constexpr Word debug_function_code_position = 14;
constexpr Word debug_function_definition = 101;
constexpr Word debug_definition_code_position = 6;

constexpr Word spirv_1_1 = 0x00010100;

const Kernel& kernel_named(const Module& module, const std::string& name) {
    const Kernel* kernel = module.find_kernel(name);
    if (kernel == nullptr)
        throw FormatError(fmt::format("the module has no kernel {}", shorten(name)));
    return *kernel;
}

// Marks what the kernel reaches, and writes that out with its ids unchanged.
class Extractor {
public:
    Extractor(const Module& module, const std::string& name, OtherVariables kept)
        : index_(module.index()),
          kernel_(kernel_named(module, name)),
          kept_(kept),
          live_(index_.size) {}

    Bytes run() {
        for_each_part([&](const Instruction& global) { mark_if_root(global); },
                      [](const Function&) {});
        while (!pending_.empty()) {
            const Instruction next = index_.at(pending_.back());
            pending_.pop_back();
            follow(next);
        }
        out_.copy_header(index_.code);
        for_each_part([&](const Instruction& global) { write_global(global); },
                      [&](const Function& function) { write_function(function); });
        out_.set_word(bound_word, bound_);
        return out_.take();
    }

private:
    template <typename OnGlobal, typename OnFunction>
    void for_each_part(const OnGlobal& on_global, const OnFunction& on_function) const {
        Word offset = header_words;
        for (const Function& function : index_.functions) {
            for (const Instruction& each : Instructions(index_.code, offset, function.begin)) {
                on_global(each);
            }
            on_function(function);
            offset = function.end;
        }
        for (const Instruction& each : Instructions(index_.code, offset, index_.size)) {
            on_global(each);
        }
    }

    // Whether it stays or goes with the id that it describes.
    static bool is_dependent(const Instruction& global) {
        return is_annotation(global) || is_execution_mode(global) || is_continuation(global) ||
               global.opcode() == spv::OpTypeForwardPointer ||
               global.opcode() == spv::OpGroupDecorate ||
               global.opcode() == spv::OpGroupMemberDecorate;
    }

    bool is_root(const Instruction& global) const {
        const Word opcode = global.opcode();
        if (opcode == spv::OpEntryPoint) return global.string(3) == kernel_.name;
        // The driver fails a build that is given a value for a constant which the module lacks.
        const Attributes& said = index_.attributes(global.result());
        if (said.spec_id) return true;
        if (is_variable(global) && kept_ == OtherVariables::exported)
            return !said.linkage_name.empty() && !said.imported;
        const bool type = opcode >= spv::OpTypeVoid && opcode <= spv::OpTypePipe;
        const bool constant = opcode >= spv::OpConstantTrue && opcode <= spv::OpSpecConstantOp;
        const bool alias =
            opcode >= spv::OpAliasDomainDeclINTEL && opcode <= spv::OpAliasScopeListDeclINTEL;
        return !(type || constant || alias || is_variable(global) || opcode == spv::OpUndef ||
                 opcode == spv::OpAsmINTEL || is_dependent(global));
    }

    void mark_if_root(const Instruction& global) {
        if (is_root(global)) mark(global.offset());
        if (global.opcode() == spv::OpDecorateId || global.opcode() == spv::OpExecutionModeId) {
            for (const Id operand : global.words(3)) mark_global(operand);
        }
    }

    void mark(Word offset) {
        if (live_[offset]) return;
        live_[offset] = true;
        pending_.push_back(offset);
    }

    void mark_global(Id id) {
        const Instruction target = index_.definition(id);
        if (target && index_.function_around(target.offset()) == nullptr) mark(target.offset());
    }

    void mark_with_its_function(Id id) {
        const Instruction target = index_.definition(id);
        if (!target) return;
        const Function* function = index_.function_around(target.offset());
        mark(function == nullptr ? target.offset() : function->begin);
    }

    void follow(const Instruction& instruction) {
        if (instruction.opcode() == spv::OpFunction) {
            follow_function(*index_.function_around(instruction.offset()));
        } else if (index_.is_debug_info(instruction)) {
            follow_debug_info(instruction);
        } else if (instruction.opcode() == spv::OpEntryPoint) {
            instruction.for_each_id([&](Id id, Word position) {
                if (position != 1) mark_with_its_function(id);
            });
        } else {
            instruction.for_each_id([&](Id id, Word) { mark_with_its_function(id); });
            if (instruction.end() == index_.size) return;
            if (is_continuation(index_.at(instruction.end()))) mark(instruction.end());
        }
    }

    void follow_function(const Function& function) {
        for (const Instruction& instruction : index_.body(function)) {
            const bool may_call = !index_.is_debug_info(instruction);
            instruction.for_each_id([&](Id id, Word) {
                const Instruction target = index_.definition(id);
                if (target.offset() >= function.begin && target.offset() < function.end) return;
                if (may_call && target.opcode() == spv::OpFunction) mark(target.offset());
                mark_global(id);
            });
        }
    }

    // All debug information stays, but keeps no code alive.
    void follow_debug_info(const Instruction& instruction) {
        instruction.for_each_id([&](Id id, Word) { mark_global(id); });
        if (instruction[4] == debug_template_parameter) {
            mark_with_its_function(instruction[debug_template_value_position]);
        }
    }

    bool stays(Id id) const {
        const Instruction target = index_.definition(id);
        if (!target) return false;
        const Function* function = index_.function_around(target.offset());
        return live_[function == nullptr ? target.offset() : function->begin];
    }

    bool is_dropped_function(const Instruction& instruction, Word position) const {
        return position < instruction.size() && index_.function(instruction[position]) != nullptr &&
               !stays(instruction[position]);
    }

    void write_function(const Function& function) {
        if (!live_[function.begin]) return;
        out_.copy(index_.code.subspan(std::size_t{function.begin} * sizeof(Word),
                                      std::size_t{function.end - function.begin} * sizeof(Word)));
    }

    void write_global(const Instruction& global) {
        if (global.opcode() == spv::OpGroupDecorate) {
            write_group_targets(global, 1);
        } else if (global.opcode() == spv::OpGroupMemberDecorate) {
            write_group_targets(global, 2);
        } else if (index_.is_debug_info(global)) {
            write_debug_info(global);
        } else if (is_execution_mode(global)) {
            const bool dropped_entry =
                index_.attributes(global[1]).entry_point && global[1] != kernel_.function_id;
            if (stays(global[1]) && !dropped_entry) out_.copy(global);
        } else if (is_dependent(global) && !is_continuation(global)) {
            if (stays(global[1])) out_.copy(global);
            if (!index_.definition(global[1])) refuse_undefined(global);
        } else if (live_[global.offset()]) {
            out_.copy(global);
        }
        if (global.offset() == index_.entry_points.back()) keep_contraction();
    }

    // The compiler fuses no multiply and add in a module where any entry point forbids it.
    void keep_contraction() {
        const auto is_entry = [&](Id id) { return index_.attributes(id).entry_point; };
        if (std::ranges::any_of(index_.without_contraction, is_entry) &&
            std::ranges::count(index_.without_contraction, kernel_.function_id) == 0) {
            out_.add(spv::OpExecutionMode, {kernel_.function_id, spv::ExecutionModeContractionOff});
        }
    }

    // A lost name is harmless, but a lost decoration could change what the code means.
    static void refuse_undefined(const Instruction& annotation) {
        if (annotation.opcode() == spv::OpName || annotation.opcode() == spv::OpMemberName) return;
        throw FormatError(
            fmt::format("cannot tell which instruction defines id {}", annotation[1]));
    }

    void write_group_targets(const Instruction& instruction, Word words_per_target) {
        Words targets;
        for (Word first = 2; first < instruction.size(); first += words_per_target) {
            if (!index_.definition(instruction[first])) refuse_undefined(instruction);
            if (!stays(instruction[first])) continue;
            for (Word word = 0; word < words_per_target; ++word) {
                targets.push_back(instruction[first + word]);
            }
        }
        if (!targets.empty()) out_.add(instruction.opcode(), {instruction[1]}, targets);
    }

    // A function that is gone is described as one that was optimised out.
    void write_debug_info(const Instruction& instruction) {
        if (instruction[4] == debug_function_definition &&
            is_dropped_function(instruction, debug_definition_code_position)) {
            return;
        }
        if (instruction[4] != debug_function ||
            !is_dropped_function(instruction, debug_function_code_position)) {
            out_.copy(instruction);
            return;
        }
        Id& none = debug_nones_[instruction[3]];
        if (none == 0) {
            if (bound_ == std::numeric_limits<Id>::max()) throw FormatError("no SPIR-V id is free");
            none = bound_++;
            out_.add(spv::OpExtInst, {instruction[1], none, instruction[3], debug_info_none});
        }
        Words operands = instruction.words(1);
        operands[debug_function_code_position - 1] = none;
        out_.add(instruction.opcode(), {}, operands);
    }

    const Index& index_;
    const Kernel& kernel_;
    OtherVariables kept_;
    std::vector<bool> live_;  // by word offset
    std::vector<Word> pending_;
    std::map<Id, Id> debug_nones_;  // by instruction set
    Id bound_ = index_.bound;
    Writer out_;
};

}  // namespace

Bytes extract_kernel(const Module& module, const std::string& name, OtherVariables kept) {
    if (module.traits().uses_function_pointers || module.traits().invokes_simd) {
        throw FormatError("a module that uses function pointers cannot be cut");
    }
    return Extractor(module, name, kept).run();
}

Bytes require_simd(const Module& module, const std::string& name, std::uint32_t width) {
    const Index& index = module.index();
    const Kernel& kernel = kernel_named(module, name);
    const std::set<Id> functions{kernel.function_id, index.implementation(kernel).id};
    Writer out;
    out.copy_header(index.code);
    out.set_word(version_word, std::max(word_at(index.code, version_word), spirv_1_1));
    out.add(spv::OpCapability, {spv::CapabilitySubgroupDispatch});
    for (const Instruction& instruction : index.all()) {
        const bool replaced =
            (instruction.opcode() == spv::OpCapability &&
             instruction[1] == spv::CapabilitySubgroupDispatch) ||
            (is_execution_mode(instruction) && instruction[2] == spv::ExecutionModeSubgroupSize &&
             functions.contains(instruction[1]));
        if (!replaced) out.copy(instruction);
        if (instruction.offset() == index.entry_points.back())
            out.add(spv::OpExecutionMode,
                    {kernel.function_id, spv::ExecutionModeSubgroupSize, width});
    }
    return out.take();
}

}  // namespace zeshim::spirv
