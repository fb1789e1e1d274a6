#include "policies/rebuild/candidate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/spirv/edit.hpp"
#include "formats/spirv/private_to_slm.hpp"
#include "policies/build_options.hpp"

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

void set_registers(const Program& program, ModuleSource& source, std::uint32_t registers) {
    source.flags = build_options::without_auto_size(source.flags);
    for (ModuleInput& input : source.inputs) {
        input.flags = build_options::without_auto_size(input.flags);
    }
    build_options::add(source, build_options::size_option(registers, uses_vector_backend(program)));
}

// Inputs that are linked together may call into each other, so only a lone one is cut.
bool cut(const Program& program, std::span<const std::string> kernels, Candidate& candidate) {
    if (program.parts.size() != 1) return false;
    ModuleInput& input = candidate.source.inputs.front();
    try {
        input.code = spirv::extract_kernels(program.parts.front().module, kernels);
    } catch (const FormatError& error) {
        candidate.remarks = fmt::format("built whole: {}", error.what());
        return false;
    }
    return true;
}

void narrow(std::span<const std::string> kernels, std::uint32_t width, ModuleSource& source) {
    for (ModuleInput& input : source.inputs) {
        const spirv::Module module(input.code);
        std::vector<std::string> own;
        std::ranges::copy_if(kernels, std::back_inserter(own),
                             [&](const std::string& name) { return module.find_kernel(name); });
        if (!own.empty()) input.code = spirv::require_simd(module, own, width);
    }
}

std::string describe(const spirv::SlmRewrite& rewrite) {
    std::string remarks;
    for (const spirv::PrivateArray& array : rewrite.arrays) {
        if (!remarks.empty()) remarks += ", ";
        remarks += fmt::format("{} {} ({} bytes)", array.moved ? "moved" : "left", array.name,
                               array.bytes_per_item);
        if (!array.moved) remarks += ": " + array.reason;
    }
    return remarks.empty() ? "it has no private array" : remarks;
}

void move_arrays(const Recipe& recipe, Candidate& candidate) {
    Bytes& code = candidate.source.inputs.front().code;
    const spirv::Module module(code);
    spirv::SlmRewrite rewrite = spirv::move_private_arrays(
        module, module.kernels().front(), {recipe.slm_group_items, recipe.slm_budget_bytes});
    if (rewrite.code.empty()) throw FormatError(describe(rewrite));
    candidate.remarks = describe(rewrite);
    code = std::move(rewrite.code);
}

}  // namespace

std::optional<Reason> program_obstacle(const Program& program) {
    if (!program.constants_known) {
        return Reason{"unknown_constants",
                      "the native binary does not record its specialisation constants"};
    }
    if (build_options::builds_library(program.all_flags())) {
        return Reason{"library", "the module is built as a library"};
    }
    if (program.traits().uses_function_pointers) {
        return Reason{"function_pointers", "the module uses function pointers"};
    }
    return std::nullopt;
}

void study_kernel(const Program& program, KernelCase& kernel) {
    const auto entry = program.find_kernel(kernel.name);
    if (!entry) {
        kernel.obstacle = Reason{"unreadable", "the SPIR-V has no entry point of this name"};
        return;
    }
    kernel.register_pin = build_options::find_register_pin(program.all_flags(), kernel.name);
    if (!kernel.register_pin) kernel.register_pin = entry->kernel->register_pin;
    kernel.simd_dependence = uses_vector_backend(program)
                                 ? "is built by the vector back end"
                                 : entry->part->module.simd_dependence(*entry->kernel);
}

Candidate make_sibling(const Program& program, std::span<const std::string> kernels,
                       const Recipe& recipe) {
    Candidate candidate{.source = outline(program)};
    const bool was_cut = cut(program, kernels, candidate);
    fill_missing_code(program, candidate.source);
    if (recipe.moves_arrays()) {
        if (!was_cut || kernels.size() != 1) {
            throw FormatError("arrays move only in a kernel that can be cut from its module");
        }
        move_arrays(recipe, candidate);
    }
    if (recipe.simd != 0) narrow(kernels, recipe.simd, candidate.source);
    if (recipe.registers != 0) set_registers(program, candidate.source, recipe.registers);
    return candidate;
}

ModuleSource with_option(const Program& program, std::string_view option) {
    ModuleSource source = outline(program);
    fill_missing_code(program, source);
    build_options::add(source, option);
    return source;
}

ModuleSource with_registers(const Program& program, std::uint32_t registers) {
    ModuleSource source = outline(program);
    fill_missing_code(program, source);
    set_registers(program, source, registers);
    return source;
}

}  // namespace zeshim
