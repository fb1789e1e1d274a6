#include "policies/candidate.hpp"

#include <fmt/core.h>

#include "formats/spirv/edit.hpp"
#include "policies/build_options.hpp"
#include "policies/cure.hpp"

namespace zeshim {
namespace {

// Inputs that are linked together may call into each other, so only a lone one is cut.
void cut(const Program& program, Candidate& candidate) {
    if (program.parts.size() != 1) return;
    try {
        candidate.source.inputs.front().code =
            spirv::extract_kernel(program.parts.front().module, candidate.kernel);
        candidate.is_whole = false;
    } catch (const FormatError& error) {
        candidate.remarks = fmt::format("built whole: {}", error.what());
    }
}

}  // namespace

Candidate make_candidate(const Program& program, const std::string& kernel, Extent extent,
                         const std::set<std::string>& borrowed, const Recipe& recipe) {
    Candidate candidate{{.program = program.descriptor, .flags = program.flags}, kernel};
    for (const Program::Part& part : program.parts) {
        candidate.source.inputs.push_back({.flags = part.flags, .constants = part.constants});
    }
    if (extent == Extent::kernel) cut(program, candidate);
    for (std::size_t i = 0; i < program.parts.size(); ++i) {
        Bytes& code = candidate.source.inputs[i].code;
        if (candidate.is_whole)
            code.assign(program.parts[i].code.begin(), program.parts[i].code.end());
        if (!borrowed.empty()) code = spirv::import_variables(spirv::Module(code), borrowed);
    }
    for (std::uint32_t i = 0; i < recipe.steps.size(); ++i) {
        try {
            recipe.steps[i].cure->apply(recipe.steps[i], program, candidate);
        } catch (const FormatError& error) {
            throw StepError(i, error);
        }
    }
    return candidate;
}

void set_registers(const Program& program, std::uint32_t registers, ModuleSource& source) {
    source.flags = build_options::without_auto_size(source.flags);
    for (ModuleInput& input : source.inputs) {
        input.flags = build_options::without_auto_size(input.flags);
    }
    build_options::add(source, build_options::size_option(registers, uses_vector_backend(program)));
}

}  // namespace zeshim
