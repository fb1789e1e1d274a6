#include "shim/kernels/module_creation.hpp"

#include <algorithm>

#include "base/type_name.hpp"
#include "engine/catalog.hpp"
#include "engine/host.hpp"
#include "engine/kept_builds.hpp"
#include "engine/module_rules.hpp"
#include "engine/whole_builds.hpp"
#include "shim/driver/module_build.hpp"
#include "shim/kernels/module_handle.hpp"
#include "shim/runtime.hpp"
#include "shim/worker/surroundings.hpp"
#include "shim/worker/toolchain.hpp"

namespace zeshim {
namespace {

class Creation {
public:
    Creation(const Api& api, ze_context_handle_t context, Device& device,
             engine::ModuleRequest request, BuildLog log)
        : api_(api),
          context_(context),
          device_(device),
          log_(log),
          came_as_binary_(request.source.native),
          origin_{std::make_shared<engine::Module>(runtime(), device.info,
                                                   with_known_source(std::move(request)))},
          module_(*origin_.module) {}

    // The module as the rules want it. None if they change nothing, or if that does not build.
    Build build_edited() {
        engine::ModuleRules rules(module_);
        is_dumped_ = rules.dump();  // first, so that there is one even if the compiler crashes
        std::optional<engine::ModuleRules::Edit> edit = rules.edit();
        if (!edit) return {};
        Build made;
        if (const std::optional<engine::Failure> failure = build(edit->source, made)) {
            rules.note_rejected(*edit, *failure);
            return {};
        }
        ModuleSource unedited = rules.accept(std::move(*edit));
        origin_.original_binary = std::move(recalled_binary_);
        if (!origin_.original_binary) origin_.unedited = std::move(unedited);
        return made;
    }

    Build retry_large(ze_result_t first_error, ze_module_build_log_handle_t first_log) {
        // Any other error may pass, and the application may try again by itself.
        if (first_error != ZE_RESULT_ERROR_MODULE_BUILD_FAILURE) return {};
        const Bytes binary = engine::retry_large(module_, toolchain_for(api_, device_),
                                                 read_build_log(api_, first_log));
        if (binary.empty()) return {};
        Build made = load_binary(api_, context_, device_.handle, binary, log_);
        origin_.rescued_from = first_error;
        return made;
    }

    void adopt(ze_module_handle_t handle) {
        const BuiltModule built(api_, device_.info, handle);
        if (module_.awaits_own_binary()) {
            module_.settle_source(built.binary_if_any());
            if (!is_dumped_) engine::ModuleRules(module_).dump();
        }
        if (!origin_.rescued_from) examine(built);
        if (runtime().prepares) engine::catalog_module(module_, toolchain_for(api_, device_));
        auto made =
            std::make_shared<ModuleHandle>(api_, context_, device_, handle, std::move(origin_));
        modules.insert(handle, std::make_unique<std::shared_ptr<ModuleHandle>>(made));
        const bool is_new = runtime().log.is_news(module_.input);
        if (is_new) log_module(handle);
        // A program that loads one binary over and over must not fill the log by that.
        constexpr std::uint64_t worth_showing_ns = 10'000'000;
        const log::Span span = engine::span_since(start_ns_, "module", module_.hash);
        if (is_new || span.duration_ns >= worth_showing_ns || runtime().traces_launches)
            runtime().timeline.add(span);
    }

private:
    void log_module(ze_module_handle_t handle) const {
        std::uint32_t count = 0;
        if (api_.zeModuleGetKernelNames(handle, &count, nullptr) != ZE_RESULT_SUCCESS) return;
        std::vector<const char*> names(count);
        if (count == 0 ||
            api_.zeModuleGetKernelNames(handle, &count, names.data()) != ZE_RESULT_SUCCESS)
            return;
        const auto kernels = std::ranges::count_if(names, [](const char* name) {
            return name && name != native::symbol_table_name && !is_rounded_twin(name);
        });
        runtime().log.write(log::Module{module_.hash, static_cast<std::uint32_t>(kernels)});
    }

    // The compiler runs in this process only where the application would have run it.
    std::optional<engine::Failure> build(const ModuleSource& source, Build& made) {
        if (came_as_binary_) {
            const auto [failure, binary] =
                engine::build_whole(module_, toolchain_for(api_, device_), source);
            if (!failure) made = load_binary(api_, context_, device_.handle, binary, log_);
            return failure;
        }
        made = build_module(api_, context_, device_.handle, source, log_);
        if (made.module) return std::nullopt;
        return engine::Failure{{ReasonCode::build_failed, "zeModuleCreate failed"}, made.result};
    }

    engine::ModuleRequest with_known_source(engine::ModuleRequest request) {
        auto known = came_as_binary_ ? engine::recall_source(runtime(), request) : std::nullopt;
        if (!known) return request;
        recalled_binary_ = std::move(request.source.inputs.at(0).code);
        return std::move(*known);
    }

    // Imports are asked for now, before any linking.
    void examine(const BuiltModule& built) {
        ze_module_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
        api_.zeModuleGetProperties(built.handle(), &properties);
        module_.examine((properties.flags & ZE_MODULE_PROPERTY_FLAG_IMPORTS) != 0,
                        [&] { return built.binary_if_any(); });
    }

    const std::uint64_t start_ns_ = nanoseconds_since_epoch();
    const Api& api_;
    ze_context_handle_t context_;
    Device& device_;
    BuildLog log_;
    const bool came_as_binary_;
    bool is_dumped_ = false;
    std::optional<Bytes> recalled_binary_;
    ModuleHandle::Origin origin_;
    engine::Module& module_;
};

}  // namespace

ze_result_t create_module(const Api& api, ze_context_handle_t context, ze_device_handle_t device,
                          const ze_module_desc_t& descriptor, ze_module_handle_t& module,
                          ze_module_build_log_handle_t* build_log) noexcept {
    std::optional<Creation> creation;
    Build instead;
    guarded("preparing a module", [&] {
        note_compiler_start();
        creation.emplace(api, context, find_device(api, device), read_descriptor(descriptor),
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
