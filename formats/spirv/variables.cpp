#include "formats/spirv/variables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/spirv/index.hpp"

namespace zeshim::spirv {
namespace {

// Unlike built-ins, and the memory of one group or work-item.
bool is_program_scope(const Index& index, const Instruction& variable) {
    const Attributes& said = index.attributes(variable[2]);
    const Word storage = variable[3];
    return !said.built_in && !said.linkage_name.starts_with("__spirv_BuiltIn") &&
           storage != spv::StorageClassFunction && storage != spv::StorageClassInput &&
           storage != spv::StorageClassPrivate && storage != spv::StorageClassWorkgroup;
}

bool holds_state(const Index& index, const Instruction& variable) {
    const Attributes& said = index.attributes(variable[2]);
    const bool is_constant = said.constant || variable[3] == spv::StorageClassUniformConstant;
    return is_program_scope(index, variable) && (said.host_writes || !is_constant);
}

Word initial_value_position(const Instruction& variable) {
    return variable.opcode() == spv::OpVariable ? 4 : 5;
}

Id stored_type(const Index& index, const Instruction& variable) {
    if (variable.opcode() != spv::OpVariable) return variable.size() > 4 ? variable[4] : 0;
    const Instruction pointer = index.definition(variable[1]);
    return pointer.opcode() == spv::OpTypePointer ? pointer[3] : 0;
}

// The symbol is empty for a variable that has no name.
std::map<Id, Variable> read_variables(const Index& index) {
    std::map<Id, Variable> variables;
    for (const Word offset : index.variables) {
        const Instruction variable = index.at(offset);
        if (!is_program_scope(index, variable)) continue;
        const Attributes& said = index.attributes(variable[2]);
        const std::optional<Layout> layout = index.layout(stored_type(index, variable));
        variables[variable[2]] = {.symbol = std::string(said.linkage_name),
                                  .host_name = std::string(said.host_name),
                                  .holds_state = holds_state(index, variable),
                                  .has_own_symbol = !said.linkage_name.empty(),
                                  .bytes = layout ? std::optional(layout->size) : std::nullopt};
    }
    for (const Instruction& name : index.names()) {
        const auto named = name.opcode() == spv::OpName ? variables.find(name[1]) : variables.end();
        if (named != variables.end() && named->second.symbol.empty()) {
            named->second.symbol = name.string(2);
        }
    }
    return variables;
}

// The linker renames a variable that is not exported if any other has its name.
std::vector<std::map<Id, Variable>> read_linked_variables(std::span<const Module* const> modules) {
    std::vector<std::map<Id, Variable>> all;
    std::map<std::string, std::size_t> bearers;
    for (const Module* module : modules) {
        for (const auto& [id, variable] : all.emplace_back(read_variables(module->index())))
            ++bearers[variable.symbol];
    }
    for (std::map<Id, Variable>& variables : all) {
        for (auto& [id, variable] : variables) {
            variable.has_own_symbol |= bearers[variable.symbol] == 1;
            if (variable.symbol.empty()) variable.symbol = fmt::format("%{}", id);
        }
    }
    return all;
}

// What is reached in one module, from any number of starting points.
class Walk {
public:
    Walk(const Index& index, std::map<Id, Variable> variables)
        : index_(&index), variables_(std::move(variables)), seen_(index.size) {}

    // Adds the names of the imports that it meets for the first time.
    void start_at(Id id, std::vector<std::string_view>& imports) {
        visit(id, false);
        while (!pending_.empty()) {
            const auto [offset, in_constant] = pending_.back();
            pending_.pop_back();
            const Instruction next = index_->at(offset);
            const Attributes& said = index_->attributes(next.result());
            if (said.imported) imports.push_back(said.linkage_name);
            follow(next, in_constant);
        }
    }

    Id exported(std::string_view name) {
        if (!exports_) exports_ = read_exports();
        const auto found = exports_->find(name);
        return found == exports_->end() ? 0 : found->second;
    }

    void add_reached(std::vector<Variable>& reached) const {
        for (const auto& [id, variable] : variables_) {
            if (seen_[index_->definition(id).offset()]) reached.push_back(variable);
        }
    }

private:
    void visit(Id id, bool in_constant) {
        const Instruction target = index_->definition(id);
        const bool is_value = target.offset() < index_->globals_end && target.result_type() != 0;
        if (!target || (!is_value && target.opcode() != spv::OpFunction)) return;
        if (in_constant && variables_.contains(id)) variables_[id].is_held_by_constant = true;
        // Code may use a value that a constant holds as well.
        const bool is_new = in_constant ? held_.insert(id).second : !seen_[target.offset()];
        seen_[target.offset()] = true;
        if (is_new) pending_.emplace_back(target.offset(), in_constant);
    }

    void follow(const Instruction& instruction, bool in_constant) {
        if (instruction.opcode() == spv::OpFunction) {
            for (const Instruction& each :
                 index_->body(*index_->function_around(instruction.offset()))) {
                if (!index_->is_debug_info(each)) visit_operands(each, false);
            }
        } else if (!index_->is_debug_info(instruction)) {
            const auto variable = variables_.find(instruction.result());
            if (variable != variables_.end()) in_constant = !variable->second.holds_state;
            visit_operands(instruction, in_constant);
            for (Word at = instruction.end(); at < index_->size && is_continuation(index_->at(at));
                 at = index_->at(at).end()) {
                visit_operands(index_->at(at), in_constant);
            }
        }
    }

    void visit_operands(const Instruction& instruction, bool in_constant) {
        instruction.for_each_id([&](Id id, Word) { visit(id, in_constant); });
    }

    std::map<std::string_view, Id> read_exports() const {
        std::map<std::string_view, Id> exports;
        const auto add = [&](Id id) {
            const Attributes& said = index_->attributes(id);
            if (!said.imported && !said.linkage_name.empty()) exports[said.linkage_name] = id;
        };
        for (const Function& function : index_->functions) add(function.id);
        for (const auto& [id, variable] : variables_) add(id);
        return exports;
    }

    const Index* index_;
    std::map<Id, Variable> variables_;
    std::vector<bool> seen_;  // by word offset
    std::set<Id> held_;
    std::vector<std::pair<Word, bool>> pending_;
    std::optional<std::map<std::string_view, Id>> exports_;
};

std::vector<Variable> reached_from(std::span<const Module* const> modules,
                                   const auto& is_starting_point) {
    std::vector<Walk> walks;
    std::vector<std::string_view> imports;
    for (std::map<Id, Variable>& variables : read_linked_variables(modules)) {
        const Module* module = modules[walks.size()];
        Walk& walk = walks.emplace_back(module->index(), std::move(variables));
        for (const Kernel& kernel : module->kernels()) {
            if (is_starting_point(kernel)) walk.start_at(kernel.function_id, imports);
        }
    }
    while (walks.size() > 1 && !imports.empty()) {
        const std::string_view name = imports.back();
        imports.pop_back();
        for (Walk& walk : walks) walk.start_at(walk.exported(name), imports);
    }
    std::vector<Variable> reached;
    for (const Walk& walk : walks) walk.add_reached(reached);
    return reached;
}

bool declares_state(const Module* module) {
    const Index& index = module->index();
    return std::ranges::any_of(index.variables,
                               [&](Word offset) { return holds_state(index, index.at(offset)); });
}

// These tell of a definition. The driver refuses a host name that has none behind it.
bool describes_definition(const Instruction& instruction) {
    return instruction.opcode() == spv::OpDecorate &&
           (instruction[2] == spv::DecorationLinkageAttributes ||
            instruction[2] == newer::decoration_host_access ||
            instruction[2] == newer::decoration_host_access_draft);
}

// Decorations stand after the names and before the types.
bool ends_preamble(const Instruction& instruction) {
    const Word opcode = instruction.opcode();
    return opcode == spv::OpDecorate || (opcode >= spv::OpTypeVoid && opcode <= spv::OpTypePipe) ||
           opcode == spv::OpTypeForwardPointer;
}

}  // namespace

std::vector<Variable> variables_reached(std::span<const Module* const> modules,
                                        std::string_view kernel) {
    return reached_from(modules, [&](const Kernel& each) { return each.name == kernel; });
}

std::vector<Variable> state_in_use(std::span<const Module* const> modules) {
    if (std::ranges::none_of(modules, declares_state)) return {};
    std::vector<Variable> used = reached_from(modules, [](const Kernel&) { return true; });
    std::erase_if(used, [](const Variable& variable) { return !variable.holds_state; });
    return used;
}

Bytes import_variables(const Module& module, const std::set<std::string>& symbols) {
    const Index& index = module.index();
    std::map<Id, Variable> imports = read_variables(index);
    std::erase_if(imports, [&](const auto& entry) {
        return !entry.second.holds_state || !symbols.contains(entry.second.symbol);
    });

    Writer out;
    out.copy_header(index.code);
    out.add(spv::OpCapability, {spv::CapabilityLinkage});
    bool is_in_preamble = true;
    for (const Instruction& instruction : index.all()) {
        if (is_in_preamble && ends_preamble(instruction)) {
            is_in_preamble = false;
            for (const auto& [id, variable] : imports) {
                Words linkage = encode_string(variable.symbol);
                linkage.push_back(spv::LinkageTypeImport);
                out.add(spv::OpDecorate, {id, spv::DecorationLinkageAttributes}, linkage);
            }
        }
        const bool is_replaced =
            (instruction.opcode() == spv::OpCapability &&
             instruction[1] == spv::CapabilityLinkage) ||
            (describes_definition(instruction) && imports.contains(instruction[1]));
        if (is_variable(instruction) && imports.contains(instruction[2])) {
            Words operands = instruction.words(1);
            operands.resize(std::min(instruction.size(), initial_value_position(instruction)) - 1);
            out.add(instruction.opcode(), {}, operands);
        } else if (!is_replaced) {
            out.copy(instruction);
        }
    }
    return out.take();
}

}  // namespace zeshim::spirv
