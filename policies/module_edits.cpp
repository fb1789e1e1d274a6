#include "policies/module_edits.hpp"

#include <fmt/core.h>

#include "policies/build_options.hpp"

namespace zeshim {
namespace {

void check_same_kernels(const Program& original, const spirv::Module& replacement) {
    for (const spirv::Kernel& kernel : replacement.kernels()) {
        const auto entry = original.find_kernel(kernel.name);
        if (!entry) throw FormatError(fmt::format("the original has no kernel {}", kernel.name));
        if (entry->part->module.signature(*entry->kernel) != replacement.signature(kernel)) {
            throw FormatError(fmt::format("the arguments of kernel {} differ", kernel.name));
        }
    }
    for (const std::string& name : original.kernel_names()) {
        if (!replacement.find_kernel(name))
            throw FormatError(fmt::format("it lacks kernel {}", name));
    }
}

}  // namespace

bool edit_options(const Settings& settings, ModuleSource& source) {
    bool changed = !settings.build.add_options.empty();
    const auto remove_from = [&](std::string& flags) {
        std::string kept = build_options::remove(flags, settings.build.remove_options);
        changed |= kept != flags;
        flags = std::move(kept);
    };
    remove_from(source.flags);
    for (ModuleInput& input : source.inputs) remove_from(input.flags);
    for (const std::string& option : settings.build.add_options) build_options::add(source, option);
    return changed;
}

ModuleSource replace_code(const Program& original, Bytes spirv) {
    if (!original.constants_known) {
        throw FormatError("the original's specialisation constants are not known");
    }
    ModuleInput input{.code = std::move(spirv)};
    const spirv::Module replacement(input.code);
    check_same_kernels(original, replacement);
    for (const Program::Part& part : original.parts) {
        for (const SpecConstant& constant : part.constants) {
            if (replacement.spec_constant_size(constant.id)) input.constants.push_back(constant);
        }
    }
    ModuleSource source{.flags = original.all_flags()};
    source.inputs.push_back(std::move(input));
    return source;
}

}  // namespace zeshim
