#include "formats/offline/function_lines.hpp"

#include <fmt/core.h>

#include <utility>

#include "formats/spirv/index.hpp"

namespace zeshim::offline {
namespace {

using namespace spirv;

// Of OpenCL.DebugInfo.100.
enum DebugInstruction : std::uint8_t {
    debug_none = 0,
    debug_unit = 1,
    debug_function_type = 8,
    debug_function = 20,
    debug_scope = 23,
    debug_source = 35,
};

bool does_work(const Function& function) { return function.has_body && function.forwards_to == 0; }

bool opens_module(Word opcode) {
    return opcode == spv::OpCapability || opcode == spv::OpExtension ||
           opcode == spv::OpExtInstImport;
}

class Labeller {
public:
    explicit Labeller(const Index& index) : index_(index), next_(index.bound) {}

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
            if (index_.is_debug_info(global)) throw FormatError("the module has debug information");
            if (opcode == spv::OpTypeVoid) void_ = global.result();
            out_.copy(global);
        }
    }

    // Each block starts anew, after the instructions that must open it.
    void copy_function(const Function& function, Id scope, Word line) {
        bool is_due = false;
        for (const Instruction& instruction : index_.body(function)) {
            const Word opcode = instruction.opcode();
            if (opcode == spv::OpLine || opcode == spv::OpNoLine) continue;
            if (opcode != spv::OpPhi && !is_variable(instruction) && std::exchange(is_due, false)) {
                out_.add(spv::OpExtInst, {void_, next_++, set_, debug_scope, scope});
                out_.add(spv::OpLine, {file_, line, 0});
            }
            is_due = is_due || opcode == spv::OpLabel;
            out_.copy(instruction);
        }
    }

    const Index& index_;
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

}  // namespace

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

Bytes add_function_lines(const Module& module) { return Labeller(module.index()).run(); }

}  // namespace zeshim::offline
