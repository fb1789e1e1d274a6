#include "engine/module_rules.hpp"

#include <fmt/core.h>

#include "base/file.hpp"
#include "engine/dumps.hpp"
#include "policies/module_edits.hpp"

namespace zeshim::engine {

ModuleRules::ModuleRules(Module& module)
    : module_(module), policy_(module.resolve(names_for_rules())) {
    const std::optional<Reason> obstacle = module.obstacle();
    if (obstacle && obstacle->code == ReasonCode::module_too_large) {
        note("warning", enum_name(obstacle->code), obstacle->detail);
    }
}

bool ModuleRules::dump() {
    if (module_.source().opencl_c) return false;
    dump_if_asked(module_, policy_.settings, policy_.rules, module_.source());
    return policy_.settings.dump.enabled;
}

std::optional<ModuleRules::Edit> ModuleRules::edit() {
    const Settings& settings = policy_.settings;
    const ModuleSource& source = module_.source();
    const bool edits_options =
        !settings.build.add_options.empty() || !settings.build.remove_options.empty();
    if (source.inputs.empty() || (!edits_options && settings.replace.spirv.empty())) return {};
    // Nothing is noted where the whole module is observed, whatever its kernels are called.
    if (settings.mode == Mode::observe && module_.resolve({}).settings.mode == Mode::observe) {
        return {};
    }
    if (const auto kernel = observed_kernel()) {
        note("info", "edit_withheld",
             fmt::format("the module stays as it is: {} is observed", *kernel));
        return {};
    }

    std::optional<ModuleSource> replaced = replacement();
    if (!replaced && (!edits_options || source.native)) return {};
    Edit made{.replaces_code = replaced.has_value()};
    made.source = std::move(replaced).value_or(source);
    made.changes_options = edit_options(settings, made.source);
    if (!made.replaces_code && !made.changes_options) return {};
    return made;
}

ModuleSource ModuleRules::accept(Edit edit) {
    if (edit.replaces_code) note("info", "replaced", policy_.settings.replace.spirv);
    if (edit.changes_options) {
        note("info", "options_changed", "built with: " + edit.source.all_flags());
    }
    ModuleSource unedited = module_.replace_source(std::move(edit.source));
    for (ModuleInput& input : unedited.inputs) {
        if (!edit.replaces_code && !unedited.opencl_c) input.code = Bytes();
    }
    return unedited;
}

void ModuleRules::note_rejected(const Edit& edit, const Failure& why) const {
    note("warning", edit.replaces_code ? "replace_refused" : "options_rejected",
         "the changed module did not build, so the application's own is used: " + why.reason.detail,
         why.error_code);
}

// None where the configuration has no use for them, which spares demangling them all.
std::vector<std::string> ModuleRules::names_for_rules() const {
    const auto program =
        module_.host.config.module_options_need_kernel_names() ? module_.program() : nullptr;
    return program ? program->kernel_names() : std::vector<std::string>{};
}

// An edit changes every kernel of the module. Only a rule that picks the module by a kernel's name,
// and has the last word on its mode, may do so to one that is observed.
std::optional<std::string> ModuleRules::observed_kernel() const {
    if (policy_.edited_by_kernel_rule && policy_.settings.mode == Mode::enforce) return {};
    for (const std::string& name : names_for_rules()) {
        if (module_.resolve({&name, 1}).settings.mode == Mode::observe) return name;
    }
    return {};
}

std::optional<ModuleSource> ModuleRules::replacement() const {
    const std::string& path = policy_.settings.replace.spirv;
    if (path.empty()) return {};
    try {
        const std::shared_ptr<const Program> program = module_.program();
        if (!program) throw FormatError(module_.obstacle().value_or(Reason{}).detail);
        return replace_code(*program, read_file(path, max_module_bytes));
    } catch (const std::runtime_error& error) {
        note("warning", "replace_refused", fmt::format("{}: {}", path, error.what()));
        return {};
    }
}

void ModuleRules::note(const char* level, const std::string& reason, const std::string& detail,
                       std::optional<std::uint32_t> error_code) const {
    module_.note({.level = level,
                  .reason = reason,
                  .detail = detail,
                  .error_code = error_code,
                  .rules = policy_.rules});
}

}  // namespace zeshim::engine
