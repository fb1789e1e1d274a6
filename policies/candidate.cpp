#include "policies/candidate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/spirv/edit.hpp"
#include "formats/spirv/waiting.hpp"
#include "policies/build_options.hpp"
#include "policies/cure.hpp"
#include "policies/variable_pins.hpp"

namespace zeshim {
namespace {

// The driver leaves this one out of a binary's recorded options, and it is never wrong to have.
constexpr std::string_view large_buffers_option = "-ze-opt-greater-than-4GB-buffer-required";

// The source without its code, which a sibling replaces anyway.
ModuleSource outline(const Program& program) {
    ModuleSource source{.program = program.descriptor, .flags = program.flags};
    for (const Program::Part& part : program.parts) {
        source.inputs.push_back({.flags = part.flags, .constants = part.constants});
    }
    if (program.from_native) build_options::add(source, large_buffers_option);
    return source;
}

void fill_missing_code(const Program& program, ModuleSource& source) {
    for (std::size_t i = 0; i < program.parts.size(); ++i) {
        const ByteView code = program.parts[i].code;
        if (source.inputs[i].code.empty()) source.inputs[i].code.assign(code.begin(), code.end());
    }
}

bool uses_vector_backend(const Program& program) {
    return program.traits().vector_backend ||
           build_options::selects_vector_backend(program.all_flags());
}

// Inputs that are linked together may call into each other, so only a lone one is cut.
void cut(const Program& program, Candidate& candidate) {
    if (program.parts.size() != 1) return;
    try {
        candidate.source.inputs.front().code =
            spirv::extract_kernels(program.parts.front().module, candidate.kernels);
        candidate.is_whole = false;
    } catch (const FormatError& error) {
        candidate.remarks = fmt::format("built whole: {}", error.what());
    }
}

void borrow(const std::set<std::string>& variables, Candidate& candidate) {
    for (ModuleInput& input : candidate.source.inputs) {
        input.code = spirv::import_variables(spirv::Module(input.code), variables);
    }
    candidate.imports.assign(variables.begin(), variables.end());
}

}  // namespace

std::optional<Reason> program_obstacle(const Program& program) {
    if (!program.constants_known) {
        return Reason{ReasonCode::unknown_constants,
                      "the native binary does not record its specialisation constants"};
    }
    if (build_options::builds_library(program.all_flags())) {
        return Reason{ReasonCode::library, "the module is built as a library"};
    }
    if (program.traits().uses_function_pointers) {
        return Reason{ReasonCode::function_pointers, "the module uses function pointers"};
    }
    return std::nullopt;
}

void study_kernel(const Program& program, std::span<const std::string> variables,
                  KernelCase& kernel) {
    const auto entry = program.find_kernel(kernel.name);
    if (!entry) {
        kernel.obstacle =
            Reason{ReasonCode::unreadable, "the SPIR-V has no entry point of this name"};
        return;
    }
    kernel.variables = spirv::variables_reached(program.modules(), kernel.name);
    kernel.register_pin = build_options::find_register_pin(program.all_flags(), kernel.name);
    if (!kernel.register_pin) kernel.register_pin = entry->kernel->register_pin;
    if (!kernel.register_pin) {
        kernel.register_pin = variable_pins::find_register_pin(variables, kernel.name);
    }
    kernel.requires_simd = entry->kernel->required_simd.has_value();
    kernel.simd_dependence = uses_vector_backend(program)
                                 ? "is built by the vector back end"
                                 : entry->part->module.simd_dependence(*entry->kernel);
    if (const auto pin = variable_pins::find_width_pin(variables)) {
        kernel.simd_dependence = "is held to it by " + *pin;
    }
    kernel.groups_may_wait =
        spirv::groups_may_wait(entry->part->module, *entry->kernel, program.modules());
    kernel.has_group_operation = entry->part->module.reaches_group_operation(*entry->kernel);
    if (!kernel.simd_dependence && kernel.settings.large_grf.narrow_simd != Narrowing::on) {
        kernel.lockstep_sign = entry->part->module.lockstep_sign(*entry->kernel);
    }
}

Candidate make_sibling(const Program& program, std::vector<std::string> kernels,
                       const std::set<std::string>& borrowed, const Recipe& recipe) {
    Candidate candidate{.source = outline(program), .kernels = std::move(kernels)};
    cut(program, candidate);
    fill_missing_code(program, candidate.source);
    if (!borrowed.empty()) borrow(borrowed, candidate);
    for (std::size_t i = 0; i < recipe.steps.size(); ++i) {
        try {
            cure_of(recipe.steps[i]).apply(recipe.steps[i], program, candidate);
        } catch (const FormatError& error) {
            throw StepError(i, error);
        }
    }
    return candidate;
}

ModuleSource whole_source(const Program& program) {
    ModuleSource source = outline(program);
    fill_missing_code(program, source);
    return source;
}

void set_registers(const Program& program, std::uint32_t registers, ModuleSource& source) {
    source.flags = build_options::without_auto_size(source.flags);
    for (ModuleInput& input : source.inputs) {
        input.flags = build_options::without_auto_size(input.flags);
    }
    build_options::add(source, build_options::size_option(registers, uses_vector_backend(program)));
}

}  // namespace zeshim
