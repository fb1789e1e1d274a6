#include "policies/candidate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/spirv/edit.hpp"
#include "formats/spirv/linkage.hpp"
#include "policies/build_options.hpp"
#include "policies/cure.hpp"

namespace zeshim {
namespace {

// Whether the other inputs only serve this one, as a runtime's device libraries do.
bool has_only_libraries(const Program& program, const Program::Part& own) {
    if (program.parts.size() == 1) return true;
    const std::set<std::string> exported = spirv::linkage_of(own.module).exported;
    const auto is_own = [&](const std::string& name) { return exported.contains(name); };
    return std::ranges::all_of(program.parts, [&](const Program::Part& part) {
        if (&part == &own) return true;
        const spirv::Linkage linkage = spirv::linkage_of(part.module);
        return part.module.kernels().empty() &&
               std::ranges::none_of(linkage.imported_functions, is_own) &&
               std::ranges::none_of(linkage.imported_variables, is_own);
    });
}

void cut(const Program& program, spirv::OtherVariables kept, Candidate& candidate) {
    const auto entry = program.find_kernel(candidate.kernel);
    if (!entry || !has_only_libraries(program, *entry->part)) return;
    try {
        candidate.source.inputs.at(entry->part - program.parts.data()).code =
            spirv::extract_kernel(entry->part->module, candidate.kernel, kept);
        candidate.is_whole = false;
    } catch (const FormatError& error) {
        candidate.remarks = fmt::format("built whole: {}", error.what());
    }
}

}  // namespace

Candidate make_candidate(const Program& program, const std::string& kernel, Extent extent,
                         const std::set<std::string>& borrowed, const Recipe& recipe,
                         spirv::OtherVariables kept) {
    Candidate candidate{{.program = program.descriptor, .flags = program.flags}, kernel};
    for (const Program::Part& part : program.parts) {
        candidate.source.inputs.push_back({.flags = part.flags, .constants = part.constants});
    }
    if (extent == Extent::kernel) cut(program, kept, candidate);
    for (std::size_t i = 0; i < program.parts.size(); ++i) {
        Bytes& code = candidate.source.inputs[i].code;
        if (code.empty()) code.assign(program.parts[i].code.begin(), program.parts[i].code.end());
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
    const bool is_vector_only = uses_vector_backend(program) && !program.traits().invokes_simd;
    build_options::add(source, build_options::size_option(registers, is_vector_only));
}

}  // namespace zeshim
