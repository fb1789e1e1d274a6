#include "formats/offline/labels.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"
#include "formats/spirv/debug_info.hpp"
#include "formats/spirv/index.hpp"
#include "formats/spirv/memory.hpp"
#include "formats/spirv/slm/access.hpp"
#include "formats/spirv/slm/pointer_flow.hpp"

namespace zeshim::offline {
namespace {

using namespace spirv;

// A line has the function's number below this, and the array's above. Both count from 1.
constexpr Word array_unit = 1 << 16;

bool does_work(const Function& function) { return function.has_body && function.forwards_to == 0; }

bool opens_module(Word opcode) {
    return opcode == spv::OpCapability || opcode == spv::OpExtension ||
           opcode == spv::OpExtInstImport;
}

class Labeller {
public:
    Labeller(const Index& index, const slm::PointerFlow& flow)
        : index_(index), flow_(flow), next_(index.bound) {}

    Bytes run() && {
        out_.copy_header(index_.code);
        copy_globals();
        out_.add(spv::OpExtInst, {void_, none_, set_, debug_none});
        out_.add(spv::OpExtInst, {void_, source_, set_, debug_source, file_, none_});
        out_.add(spv::OpExtInst,
                 {void_, unit_, set_, debug_unit, 65536, 4, source_, spv::SourceLanguageOpenCL_C});
        out_.add(spv::OpExtInst, {void_, type_, set_, debug_function_type, 0, none_});
        std::vector<std::pair<Id, Word>> scopes;
        Word lines = 0;
        for (const Function& function : index_.functions) {
            constexpr Word is_optimised_definition = 0x2008;
            const Word line = does_work(function) ? ++lines : 0;
            scopes.emplace_back(next_++, line);
            if (!function.has_body) continue;
            out_.add(spv::OpExtInst,
                     {void_, scopes.back().first, set_, debug_function, file_, type_, source_, line,
                      0, unit_, file_, is_optimised_definition, line, function.id});
        }
        for (const Function& function : index_.functions) {
            const auto [scope, line] = scopes[index_.number_of(function)];
            copy_function(function, scope, line);
        }
        out_.set_word(bound_word, next_);
        return out_.take();
    }

private:
    void copy_globals() {
        bool has_set = false;
        bool has_file = false;
        for (const Instruction& global : index_.globals()) {
            const Word opcode = global.opcode();
            if (!opens_module(opcode) && !std::exchange(has_set, true)) {
                out_.add(spv::OpExtInstImport, {set_}, encode_string("OpenCL.DebugInfo.100"));
            }
            const bool is_before_strings = opens_module(opcode) || opcode == spv::OpMemoryModel ||
                                           opcode == spv::OpEntryPoint || is_execution_mode(global);
            if (!is_before_strings && !std::exchange(has_file, true)) {
                out_.add(spv::OpString, {file_}, encode_string("functions"));
            }
            const bool imports_debug_info =
                opcode == spv::OpExtInstImport && is_debug_set(index_.instruction_set(global[1]));
            if (imports_debug_info || index_.is_line_or_debug_info(global)) continue;
            if (opcode == spv::OpTypeVoid) void_ = global.result();
            out_.copy(global);
        }
    }

    // Returns the number of the array that the instruction reads or writes, or 0.
    Word array_of(const Instruction& instruction) const {
        const Word position = slm::pointer_position(index_, instruction);
        std::vector<Id> pointers;
        if (position != 0) pointers = {instruction[position]};
        if (copies_memory(instruction)) pointers = {instruction[1], instruction[2]};
        for (const Id pointer : pointers) {
            const auto family = flow_.family_of.find(pointer);
            if (family != flow_.family_of.end()) return static_cast<Word>(family->second + 1);
        }
        return 0;
    }

    // Each block starts anew, after the instructions that must open it.
    void copy_function(const Function& function, Id scope, Word own_line) {
        bool is_due = false;
        Word line = own_line;
        for (const Instruction& instruction : index_.body(function)) {
            if (index_.is_line_or_debug_info(instruction)) continue;
            const Word opcode = instruction.opcode();
            const Word wanted = array_of(instruction) * array_unit + own_line;
            const bool opens =
                opcode != spv::OpPhi && !is_variable(instruction) && std::exchange(is_due, false);
            if (opens) out_.add(spv::OpExtInst, {void_, next_++, set_, debug_scope, scope});
            if (std::exchange(line, wanted) != wanted || opens)
                out_.add(spv::OpLine, {file_, line, 0});
            is_due = is_due || opcode == spv::OpLabel;
            out_.copy(instruction);
        }
    }

    const Index& index_;
    const slm::PointerFlow& flow_;
    Writer out_;
    Id next_;
    Id void_ = 0;
    const Id set_ = next_++;
    const Id file_ = next_++;
    const Id none_ = next_++;
    const Id source_ = next_++;
    const Id unit_ = next_++;
    const Id type_ = next_++;
};

std::vector<std::string> working_functions(const Module& module) {
    const Index& index = module.index();
    std::map<Id, std::string_view> names;
    for (const Kernel& kernel : module.kernels())
        names.emplace(index.implementation(kernel).id, kernel.name);
    for (const Instruction& name : index.names()) {
        if (name.opcode() == spv::OpName && index.function(name[1]) != nullptr)
            names.emplace(name[1], name.string(2));
    }
    std::vector<std::string> working;
    for (const Function& function : index.functions) {
        if (!does_work(function)) continue;
        const std::string_view name =
            names.emplace(function.id, index.attributes(function.id).linkage_name).first->second;
        working.push_back(name.empty() ? fmt::format("%{}", function.id) : std::string(name));
    }
    return working;
}

// Debug information has the names of the source. An optimiser adds to the others, as in "table.i".
std::map<Id, std::string_view> variable_names(const Index& index, const slm::PointerFlow& flow) {
    std::map<Id, std::string_view> names;
    for (const Instruction& each : index.all()) {
        if (each.opcode() == spv::OpName && flow.family_of.contains(each[1]))
            names.emplace(each[1], each.string(2).substr(0, each.string(2).find('.')));
        if (!is_debug(index, each, debug_declare)) continue;
        const Instruction variable = index.definition(each[5]);
        if (!is_debug(index, variable, debug_local_variable)) continue;
        // The declaration may be of the variable's address in the generic space.
        Instruction value = index.definition(each[6]);
        if (value.opcode() == spv::OpPtrCastToGeneric) value = index.definition(value[3]);
        if (value) names[value.result()] = string_of(index, variable[5]);
    }
    return names;
}

std::vector<Labels::Array> describe_families(const Index& index, const slm::PointerFlow& flow) {
    std::map<Id, std::string_view> names = variable_names(index, flow);
    std::vector<Labels::Array> arrays;
    for (const slm::Family& family : flow.families) {
        std::vector<std::string> own_names;
        Labels::Array& described = arrays.emplace_back();
        for (const std::size_t member : family.arrays) {
            const slm::Array& array = flow.arrays[member];
            const std::string_view name = names[array.variable];
            own_names.push_back(name.empty() ? fmt::format("array {}", member + 1) : shorten(name));
            described.bytes += array.bytes;
        }
        described.name = joined(own_names, ", ");
    }
    return arrays;
}

}  // namespace

const std::string* Labels::function_at(std::uint32_t line) const {
    const std::size_t index = line % array_unit - std::size_t{1};
    return index < functions.size() ? &functions[index] : nullptr;
}

const Labels::Array* Labels::array_at(std::uint32_t line) const {
    const std::size_t index = line / array_unit - std::size_t{1};
    return index < arrays.size() ? &arrays[index] : nullptr;
}

Labels add_labels(const Module& module) {
    const Index& index = module.index();
    const slm::PointerFlow flow = slm::trace_pointers(index);
    if (index.functions.size() >= array_unit || flow.families.size() >= array_unit / 2)
        throw FormatError("the module has too many functions or arrays to label");
    return {working_functions(module), describe_families(index, flow), Labeller(index, flow).run()};
}

}  // namespace zeshim::offline
