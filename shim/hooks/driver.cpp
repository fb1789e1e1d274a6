#include "shim/driver/devices.hpp"
#include "shim/hooks/by_address.hpp"
#include "shim/hooks/hooks.hpp"
#include "shim/launch/newer_calls.hpp"
#include "shim/worker/surroundings.hpp"

namespace zeshim::hooks {
namespace {

bool is_newer_launch(std::string_view name) {
    return name == with_arguments_name || name == with_parameters_name;
}

}  // namespace

bool supplies(const char* name) noexcept {
    return is_newer_launch(name) && start_runtime() && may_supply_launches(nullptr);
}

ze_result_t zeDeviceGet(const Api& api, ze_driver_handle_t driver, std::uint32_t* count,
                        ze_device_handle_t* devices) {
    const ze_result_t result = api.zeDeviceGet(driver, count, devices);
    if (result == ZE_RESULT_SUCCESS && !OwnWork::in_progress()) {
        guarded("noting a driver", [&] {
            note_driver_start();
            find_driver(api, driver);
        });
    }
    return result;
}

// The no-GPU mode has no residency and refuses this call, at which OpenMP's runtime and DPC++'s
// second adapter give the device up.
ze_result_t zeContextMakeMemoryResident(const Api& api, ze_context_handle_t context,
                                        ze_device_handle_t device, void* memory, std::size_t size) {
    const ze_result_t result = api.zeContextMakeMemoryResident(context, device, memory, size);
    return result == ZE_RESULT_ERROR_UNINITIALIZED && runtime().simulated ? ZE_RESULT_SUCCESS
                                                                          : result;
}

ze_result_t zeDriverGetExtensionFunctionAddress(const Api& api, ze_driver_handle_t driver,
                                                const char* name, void** address) {
    ze_result_t result = api.zeDriverGetExtensionFunctionAddress(driver, name, address);
    if (!driver || !name || !address || OwnWork::in_progress()) return result;
    if (!is_newer_launch(name)) {
        if (result == ZE_RESULT_SUCCESS && *address) {
            *address = hook_by_address(driver, name, *address);
        }
        return result;
    }
    guarded("offering a launch call", [&] {
        void* real = result == ZE_RESULT_SUCCESS ? *address : nullptr;
        if (void* offered = launch_extension(api, find_driver(api, driver), name, real)) {
            *address = offered;
            result = ZE_RESULT_SUCCESS;
        }
    });
    return result;
}

}  // namespace zeshim::hooks
