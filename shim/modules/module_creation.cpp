#include "shim/modules/module_creation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policies/module_edits.hpp"
#include "policies/rebuild/candidate.hpp"
#include "policies/rebuild/retry.hpp"
#include "shim/modules/dumps.hpp"
#include "shim/modules/module_swap.hpp"
#include "shim/runtime/runtime.hpp"

namespace zeshim {
namespace {

class Creation {
public:
    Creation(std::shared_ptr<ModuleState> state, BuildLog log)
        : state_(std::move(state)),
          module_(*state_),
          log_(log),
          policy_(module_.resolve(names_for_rules())) {
        if (module_.obstacle && module_.obstacle->code == "module_too_large") {
            note("warning", module_.obstacle->code, module_.obstacle->detail);
        }
        // Before the build, so that there is a dump even if the compiler crashes.
        dump_if_asked(module_, policy_.settings, policy_.rules, module_.source);
    }

    // The module as the rules want it. None if they change nothing, or if that does not build.
    Build build_edited() {
        const Settings& settings = policy_.settings;
        const bool edits_options =
            !settings.build.add_options.empty() || !settings.build.remove_options.empty();
        if (module_.source.inputs.empty() || (!edits_options && settings.replace.spirv.empty())) {
            return {};
        }
        // Nothing is noted where the whole module is observed, whatever its kernels are called.
        if (settings.mode == Mode::observe && module_.resolve({}).settings.mode == Mode::observe) {
            return {};
        }
        if (const auto kernel = observed_kernel()) {
            note("info", "edit_withheld",
                 fmt::format("the module stays as it is: {} is observed", *kernel));
            return {};
        }

        std::optional<ModuleSource> edited = replacement();
        const bool replaced = edited.has_value();
        if (!replaced && (!edits_options || module_.source.native)) return {};
        if (!replaced) edited = module_.source;
        const bool options_changed = edit_options(settings, *edited);
        if (!replaced && !options_changed) return {};

        Build build = module_.build(*edited, log_);
        if (!build.module) {
            note("warning", replaced ? "replace_refused" : "options_rejected",
                 "the changed module did not build, so the application's own is used",
                 build.result);
            return {};
        }
        if (replaced) note("info", "replaced", settings.replace.spirv);
        if (options_changed) note("info", "options_changed", "built with: " + edited->all_flags());
        module_.replace_source(std::move(*edited), !replaced);
        return build;
    }

    // A build can fail for too much scratch space, and succeed with more registers.
    Build retry_large(ze_result_t first_error, ze_module_build_log_handle_t first_log) {
        const bool curable = first_error == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE
                                 ? blames_register_pressure(read_build_log(module_.api, first_log))
                                 : first_error == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
        const Program* program = curable ? module_.program() : nullptr;
        const auto settings_of = [&](const std::string& name) {
            return module_.resolve({&name, 1}).settings;
        };
        if (!program || !may_retry_large(*program, module_.device.info, settings_of)) return {};

        Build build = module_.build(with_registers(*program, large_registers), log_);
        if (build.module) {
            module_.first_error = first_error;
        } else {
            module_.note({.level = "info",
                          .reason = "retry_failed",
                          .detail = "the module failed to build with 256 registers too",
                          .error_code = build.result});
        }
        return build;
    }

    // Registers the module, and may put a swapped one in its place.
    void adopt(ze_module_handle_t& handle) {
        module_.built.emplace(module_.api, module_.device, handle);
        const std::optional<std::string> variable = find_shared_variable();
        std::shared_ptr<Sibling> swapped;
        if (variable) {
            guarded("swapping a module", [&] { swapped = find_swap(); });
            module_.obstacle =
                Reason{"shared_state", fmt::format("the kernels share {}", *variable)};
        }
        module_.drop_index();

        modules.insert(swapped ? swapped->owner.get() : handle,
                       std::make_unique<std::shared_ptr<ModuleState>>(state_));
        if (!swapped) return;
        module_.api.zeModuleDestroy(std::exchange(handle, swapped->owner.release()));
        module_.built.emplace(module_.api, module_.device, handle);
    }

private:
    // None where the configuration has no use for them, which spares demangling them all.
    std::vector<std::string> names_for_rules() {
        const Program* program =
            runtime().config.module_options_need_kernel_names() ? module_.program() : nullptr;
        return program ? program->kernel_names() : std::vector<std::string>{};
    }

    // An edit changes every kernel of the module. Only a rule that picks the module by a kernel's
    // name, and has the last word on its mode, may do so to one that is observed.
    std::optional<std::string> observed_kernel() {
        if (policy_.edited_by_kernel_rule && policy_.settings.mode == Mode::enforce)
            return std::nullopt;
        for (const std::string& name : names_for_rules()) {
            if (module_.resolve({&name, 1}).settings.mode == Mode::observe) return name;
        }
        return std::nullopt;
    }

    void note(const char* level, const std::string& reason, const std::string& detail,
              std::optional<std::uint32_t> error_code = std::nullopt) const {
        module_.note({.level = level,
                      .reason = reason,
                      .detail = detail,
                      .error_code = error_code,
                      .rules = policy_.rules});
    }

    std::optional<ModuleSource> replacement() {
        const std::string& path = policy_.settings.replace.spirv;
        if (path.empty()) return std::nullopt;
        try {
            const Program* program = module_.program();
            if (!program) throw FormatError(module_.obstacle.value_or(Reason{}).detail);
            return replace_code(*program, read_file(path, max_module_bytes));
        } catch (const std::runtime_error& error) {
            note("warning", "replace_refused", fmt::format("{}: {}", path, error.what()));
            return std::nullopt;
        }
    }

    // Sets the module's obstacle, if it has one. Imports are asked for now, before any linking.
    std::optional<std::string> find_shared_variable() {
        ze_module_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
        module_.api.zeModuleGetProperties(module_.built->handle(), &properties);
        const Program* program = module_.program();
        if (!program || module_.first_error) return std::nullopt;
        module_.obstacle = (properties.flags & ZE_MODULE_PROPERTY_FLAG_IMPORTS) != 0
                               ? Reason{"imports", "the module imports symbols from another"}
                               : program_obstacle(*program);
        if (module_.obstacle) return std::nullopt;
        spirv::Traits traits = program->traits();
        module_.idle_variables = std::move(traits.idle_variables);
        std::ranges::sort(module_.idle_variables);
        return traits.shared_variable;
    }

    std::shared_ptr<Sibling> find_swap() {
        SwapOutcome outcome = search_swap(module_);
        if (outcome.swapped) module_.original_binary = module_.built->native_binary();
        module_.decisions = std::move(outcome.decisions);
        return outcome.swapped;
    }

    std::shared_ptr<ModuleState> state_;
    ModuleState& module_;
    BuildLog log_;
    Resolution policy_;
};

}  // namespace

ze_result_t create_module(const Api& api, ze_context_handle_t context, ze_device_handle_t device,
                          const ze_module_desc_t& descriptor, ze_module_handle_t& module,
                          ze_module_build_log_handle_t* build_log) noexcept {
    std::optional<Creation> creation;
    Build instead;
    guarded("preparing a module", [&] {
        creation.emplace(std::make_shared<ModuleState>(api, context, find_device(api, device),
                                                       read_descriptor(descriptor)),
                         build_log ? BuildLog::wanted : BuildLog::unwanted);
        instead = creation->build_edited();
    });

    if (!instead.module) {
        if (!creation) return api.zeModuleCreate(context, device, &descriptor, &module, build_log);
        // The log decides on a retry, so there is one even if the application wants none.
        ze_module_build_log_handle_t spare_log = nullptr;
        ze_module_build_log_handle_t& log = build_log ? *build_log : spare_log;
        const ze_result_t result = api.zeModuleCreate(context, device, &descriptor, &module, &log);
        const auto owner = own(spare_log, api.zeModuleBuildLogDestroy);
        if (result != ZE_RESULT_SUCCESS) {
            guarded("retrying a module", [&] { instead = creation->retry_large(result, log); });
            if (!instead.module) return result;
            if (build_log && log) api.zeModuleBuildLogDestroy(log);
        }
    }
    if (instead.module) {
        module = instead.module.release();
        if (build_log) *build_log = instead.log.release();
    }
    guarded("registering a module", [&] { creation->adopt(module); });
    return ZE_RESULT_SUCCESS;
}

}  // namespace zeshim
