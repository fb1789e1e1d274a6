#include <cstring>

#include "shim/hooks/hooks.hpp"
#include "shim/kernels/module_creation.hpp"
#include "shim/kernels/module_handle.hpp"

namespace zeshim::hooks {

ze_result_t zeModuleCreate(const Api& api, ze_context_handle_t context, ze_device_handle_t device,
                           const ze_module_desc_t* descriptor, ze_module_handle_t* module,
                           ze_module_build_log_handle_t* build_log) {
    if (!context || !device || !descriptor || !module || OwnWork::in_progress()) {
        return api.zeModuleCreate(context, device, descriptor, module, build_log);
    }
    return create_module(api, context, device, *descriptor, *module, build_log);
}

// Out of the table first: once the driver has freed the address, another thread may be given it.
ze_result_t zeModuleDestroy(const Api& api, ze_module_handle_t module) {
    auto state = modules.extract(module);
    const ze_result_t result = api.zeModuleDestroy(module);
    if (!state) return result;
    guarded("destroying a module", [&] {
        if (result != ZE_RESULT_SUCCESS) return modules.insert(module, std::move(state));
        (*state)->release();
    });
    return result;
}

// The application's binary cache must never hold a build of the shim's.
ze_result_t zeModuleGetNativeBinary(const Api& api, ze_module_handle_t module, std::size_t* size,
                                    std::uint8_t* binary) {
    const auto* state = modules.find(module);
    if (!state || !size || OwnWork::in_progress()) {
        return api.zeModuleGetNativeBinary(module, size, binary);
    }
    const Bytes* original = nullptr;
    guarded("building the application's own binary",
            [&] { original = (*state)->application_binary(); });
    if (original) {
        *size = original->size();
        if (binary) std::memcpy(binary, original->data(), original->size());
    } else if (const ze_result_t result = api.zeModuleGetNativeBinary(module, size, binary);
               result != ZE_RESULT_SUCCESS) {
        return result;
    }
    if (binary)
        guarded("remembering a source", [&] { (*state)->remember_source({binary, *size}); });
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetGlobalPointer(const Api& api, ze_module_handle_t module, const char* name,
                                     std::size_t* size, void** pointer) {
    const ze_result_t result = api.zeModuleGetGlobalPointer(module, name, size, pointer);
    const auto* state = modules.find(module);
    if (state && result == ZE_RESULT_SUCCESS && pointer && !OwnWork::in_progress()) {
        (*state)->expose_data(name);
    }
    return result;
}

}  // namespace zeshim::hooks
