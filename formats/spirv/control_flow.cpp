#include "formats/spirv/control_flow.hpp"

#include <algorithm>

namespace zeshim::spirv {
namespace {

Words branch_targets(const Index& index, const Instruction& instruction) {
    if (instruction.opcode() == spv::OpBranch) return {instruction[1]};
    if (instruction.opcode() == spv::OpBranchConditional) return {instruction[2], instruction[3]};
    if (instruction.opcode() != spv::OpSwitch) return {};
    // Each case is a literal as wide as the selector, and then a label.
    const Instruction selector = index.type_of(instruction[1]);
    const Word case_words = selector.opcode() == spv::OpTypeInt && selector[2] > 32 ? 3 : 2;
    Words labels;
    for (Word at = 2; at < instruction.size(); at += case_words) labels.push_back(instruction[at]);
    return labels;
}

// Unoptimised code joins the two sides of && and || in a block that only branches on a phi. This
// maps each block that gives the phi a constant to the label that the join then goes to.
std::map<Id, Id> ways_past_join(const Index& index, const Instructions& join) {
    std::map<Id, Id> ways;
    Instruction phi;
    for (const Instruction& instruction : join) {
        const Word opcode = instruction.opcode();
        if (opcode == spv::OpPhi && !phi) {
            phi = instruction;
        } else if (opcode == spv::OpBranchConditional && phi && instruction[1] == phi[2]) {
            for (Word at = 3; at + 1 < phi.size(); at += 2) {
                const Word value = index.definition(phi[at]).opcode();
                if (value == spv::OpConstantTrue) ways[phi[at + 1]] = instruction[2];
                if (value == spv::OpConstantFalse) ways[phi[at + 1]] = instruction[3];
            }
        } else if (opcode != spv::OpLabel && !index.is_line_or_debug_info(instruction)) {
            break;
        }
    }
    return ways;
}

}  // namespace

Routine::Routine(const Index& module, const Function& code) : index(&module), function(&code) {
    for (const Instruction& instruction : module.body(code)) {
        if (instruction.opcode() == spv::OpLabel) block_bounds.push_back(instruction.offset());
    }
    branches = Graph(block_bounds.size());
    block_bounds.push_back(code.end);
    const auto block_at = [&](Id label) {
        const Word offset = module.definition(label).offset();
        const auto found = std::ranges::lower_bound(block_bounds, offset);
        if (offset >= code.end || *found != offset) {
            throw FormatError("a SPIR-V branch leads to no block of its function");
        }
        return static_cast<std::size_t>(found - block_bounds.begin());
    };
    std::vector<std::map<Id, Id>> ways_past(branches.size());
    for (std::size_t number = 0; number < branches.size(); ++number) {
        ways_past[number] = ways_past_join(module, block(number));
    }
    for (std::size_t from = 0; from < branches.size(); ++from) {
        const Id own_label = module.at(block_bounds[from])[1];
        for (const Instruction& instruction : block(from)) {
            for (const Id label : branch_targets(module, instruction)) {
                const std::map<Id, Id>& ways = ways_past[block_at(label)];
                const auto way = ways.find(own_label);
                branches.add_edge(from, block_at(way == ways.end() ? label : way->second));
            }
        }
    }
}

ControlFlow::ControlFlow(const Index& home, const Kernel& kernel,
                         std::span<const Module* const> linked) {
    for (const Module* module : linked) {
        const Index& index = module->index();
        for (const Function& function : index.functions) {
            const std::string_view name = index.attributes(function.id).linkage_name;
            if (function.has_body && !name.empty()) exports_.try_emplace(name, &index, &function);
        }
    }
    number_of({&home, &home.entry_function(kernel)});
    for (std::size_t caller = 0; caller < routines.size(); ++caller) {
        const Index& index = *routines[caller].index;
        for (const Instruction& instruction : index.body(*routines[caller].function)) {
            if (const auto code = code_of(index, instruction)) {
                calls.add_edge(caller, number_of(*code));
            }
        }
    }
}

std::optional<ControlFlow::Code> ControlFlow::code_of(const Index& index,
                                                      const Instruction& call) const {
    const Function* function =
        call.opcode() == spv::OpFunctionCall ? index.function(call[3]) : nullptr;
    if (function == nullptr) return std::nullopt;
    if (function->has_body) return Code{&index, function};
    const auto exported = exports_.find(index.attributes(function->id).linkage_name);
    return exported == exports_.end() ? std::nullopt : std::optional(exported->second);
}

std::size_t ControlFlow::number_of(const Code& code) {
    const auto [entry, is_new] = numbers_.try_emplace(code.second, routines.size());
    if (is_new) {
        routines.emplace_back(*code.first, *code.second);
        calls.add_node();
    }
    return entry->second;
}

std::optional<std::size_t> ControlFlow::callee(const Index& index, const Instruction& call) const {
    const std::optional<Code> code = code_of(index, call);
    return code ? std::optional(numbers_.at(code->second)) : std::nullopt;
}

}  // namespace zeshim::spirv
