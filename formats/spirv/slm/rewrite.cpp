#include "formats/spirv/slm/rewrite.hpp"

#include "formats/spirv/slm/local_access.hpp"

namespace zeshim::spirv::slm {
namespace {

bool begins_types(const Instruction& global) {
    return (global.opcode() >= spv::OpTypeVoid && global.opcode() <= spv::OpTypeForwardPointer) ||
           global.opcode() == newer::op_type_untyped_pointer;
}

class Rewriter {
public:
    Rewriter(const Index& index, const Plan& plan)
        : index_(index),
          plan_(plan),
          declarations_(index),
          local_(index, plan, declarations_, code_) {
        for (const Array& array : plan.flow.arrays) {
            if (moved(array.variable)) arrays_.emplace(array.variable, &array);
        }
    }

    Bytes run() {
        for (const Instruction& each : Instructions(index_.code, index_.globals_end, index_.size)) {
            write_code(each);
        }
        Writer out;
        out.copy_header(index_.code);
        out.set_word(bound_word, declarations_.bound());
        out.copy(declarations_.capabilities());
        write_globals(out);
        out.copy(declarations_.globals());
        out.copy(code_.bytes());
        out.copy(declarations_.functions());
        return out.take();
    }

private:
    bool moved(Id value) const { return plan_.placement_of(value) != nullptr; }

    void write_globals(Writer& out) const {
        bool decorated = false;
        for (const Instruction& global : index_.globals()) {
            if (!decorated && begins_types(global)) {
                out.copy(declarations_.decorations());
                decorated = true;
            }
            if (global.opcode() == spv::OpEntryPoint) {
                write_entry_point(out, global);
            } else if (!is_stale(global)) {
                out.copy(global);
            }
        }
    }

    // A moved pointer's alignment no longer holds, and a changed function is no longer the one that
    // its linkage name promises.
    bool is_stale(const Instruction& global) const {
        if (!is_annotation(global) || global.opcode() == spv::OpName) return false;
        if (retyped_functions_.contains(global[1])) {
            return global[2] == spv::DecorationLinkageAttributes ||
                   (global[2] == spv::DecorationAlignment && moved(global[1]));
        }
        return moved(global[1]);
    }

    void write_entry_point(Writer& out, const Instruction& entry_point) const {
        std::set<Id> added = declarations_.interface();
        for (const Id id : entry_point.words(entry_point.position_after_string(3))) added.erase(id);
        Words operands = entry_point.words(1);
        operands.insert(operands.end(), added.begin(), added.end());
        out.add(spv::OpEntryPoint, {}, operands);
    }

    void write_code(const Instruction& instruction) {
        const Word opcode = instruction.opcode();
        if (opcode == spv::OpVariable && arrays_.contains(instruction[2])) {
            unallocated_.push_back(arrays_.at(instruction[2]));
            return;
        }
        if (moved(debug_location(index_, instruction))) return;
        // Variables come first in a block, so the code that replaces one waits for the last.
        if (!is_variable(instruction) && !index_.is_line_or_debug_info(instruction)) {
            for (const Array* array : unallocated_) local_.allocate(*array);
            unallocated_.clear();
        }
        if (!write_pointer_flow(instruction) && !write_access(instruction)) code_.copy(instruction);
    }

    // Instructions that make pointers or pass them on. Returns whether it wrote the instruction.
    bool write_pointer_flow(const Instruction& instruction) {
        switch (instruction.opcode()) {
            case spv::OpFunction:
                function_ = index_.function_around(instruction.offset());
                write_function_header(instruction);
                return true;
            case spv::OpFunctionCall:
                write_call(instruction);
                return true;
            case spv::OpReturnValue:
                if (function_ == nullptr || !moved(function_->id)) return false;
                code_.add(spv::OpReturnValue, {incoming(instruction[1])});
                return true;
            case spv::OpLifetimeStart:
            case spv::OpLifetimeStop:
                return moved(instruction[1]);
            case spv::OpConvertPtrToU:
                return false;
            default:
                if (!moved(instruction.result())) return false;
                write_moved_pointer(instruction);
                return true;
        }
    }

    void write_moved_pointer(const Instruction& instruction) {
        const Word opcode = instruction.opcode();
        if (opcode == spv::OpPhi || opcode == spv::OpSelect || opcode == spv::OpFunctionParameter) {
            Words operands = instruction.words(3);
            for (std::size_t at = 0; at < operands.size(); ++at) {
                const bool pointer = opcode == spv::OpPhi ? at % 2 == 0 : at > 0;
                if (pointer) operands[at] = incoming(operands[at]);
            }
            code_.add(opcode, {local_.byte_pointer_type(), instruction[2]}, operands);
            return;
        }
        // What is not a chain is a cast, which moves nothing.
        const auto displacement = is_access_chain(instruction.opcode())
                                      ? decode_chain(index_, instruction)
                                      : std::nullopt;
        local_.displace(instruction[2], instruction[3], displacement.value_or(Displacement{}));
    }

    // The trace lets nothing but undefined values mix with moved pointers.
    Id incoming(Id pointer) {
        return moved(pointer) ? pointer : declarations_.undefined(local_.byte_pointer_type());
    }

    Id type_after_move(Id value) const {
        return moved(value) ? local_.byte_pointer_type() : index_.definition(value).result_type();
    }

    void write_function_header(const Instruction& header) {
        bool changed = moved(function_->id);
        Words types{type_after_move(function_->id)};
        for (const Id parameter : function_->parameters) {
            changed |= moved(parameter);
            types.push_back(type_after_move(parameter));
        }
        if (changed) retyped_functions_.insert(function_->id);
        // A function that wrote only private memory, itself or in a callee, is no longer pure.
        const Word purity = spv::FunctionControlPureMask | spv::FunctionControlConstMask;
        const Word control = function_->has_body ? header[3] & ~purity : header[3];
        const Id type = changed ? declarations_.type(spv::OpTypeFunction, types) : header[4];
        code_.add(spv::OpFunction, {types[0], header[2], control, type});
    }

    void write_call(const Instruction& call) {
        const Function* callee = index_.function(call[3]);
        Words arguments = call.words(4);
        if (callee == nullptr || callee->parameters.size() != arguments.size()) {
            throw FormatError("a SPIR-V call does not match its function");
        }
        for (std::size_t at = 0; at < arguments.size(); ++at) {
            if (moved(callee->parameters[at])) arguments[at] = incoming(arguments[at]);
        }
        code_.add(spv::OpFunctionCall, {type_after_move(call[2]), call[2], call[3]}, arguments);
    }

    // Instructions that read or write through pointers. Returns whether it wrote the instruction.
    bool write_access(const Instruction& instruction) {
        if (copies_memory(instruction) && (moved(instruction[1]) || moved(instruction[2]))) {
            local_.copy(instruction);
            return true;
        }
        const Word position = pointer_position(index_, instruction);
        const Placement* placement =
            position == 0 ? nullptr : plan_.placement_of(instruction[position]);
        if (placement == nullptr) return false;
        const auto transfer = decode_transfer(index_, instruction);
        if (placement->interleaved() && transfer) {
            local_.transfer(*transfer);
        } else {
            local_.retarget(instruction, position);
        }
        return true;
    }

    const Index& index_;
    const Plan& plan_;
    Declarations declarations_;
    Writer code_;
    LocalAccess local_;
    std::map<Id, const Array*> arrays_;
    std::vector<const Array*> unallocated_;
    std::set<Id> retyped_functions_;
    const Function* function_ = nullptr;
};

}  // namespace

Bytes rewrite(const Index& index, const Plan& plan) { return Rewriter(index, plan).run(); }

}  // namespace zeshim::spirv::slm
