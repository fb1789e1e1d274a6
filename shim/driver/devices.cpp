#include "shim/driver/devices.hpp"

#include "base/handle_map.hpp"
#include "shim/driver/raw_handles.hpp"
#include "shim/runtime.hpp"

namespace zeshim {
namespace {

constinit HandleMap<Driver, 4> drivers;
constinit HandleMap<Device, 8> devices;
constinit HandleMap<Driver*, 8> owners;  // of root devices and all below them
constinit Lock discovery_lock;

void note_owner(const Api& api, Driver& driver) {
    for (ze_device_handle_t device : list_devices(api, driver.handle)) {
        if (!owners.find(device)) owners.insert(device, std::make_unique<Driver*>(&driver));
    }
}

Driver& register_driver(const Api& api, ze_driver_handle_t handle) {
    if (Driver* known = drivers.find(handle)) return *known;
    auto made = std::make_unique<Driver>();
    Driver& driver = *made;
    driver.handle = handle;
    driver.version = driver_version(api, handle);
    ze_api_version_t api_version{};
    api.zeDriverGetApiVersion(handle, &api_version);
    driver.api_version = api_version;
    raw_handles::note_driver(api, handle);
    drivers.insert(handle, std::move(made));
    note_owner(api, driver);
    return driver;
}

// Usually zeDeviceGet has shown the driver. The rest is for devices that came some other way.
Driver& owner_of(const Api& api, ze_device_handle_t device) {
    if (!owners.find(device)) {
        for (ze_driver_handle_t handle : list_drivers(api)) {
            note_owner(api, register_driver(api, handle));
        }
    }
    if (Driver** owner = owners.find(device)) return **owner;
    throw std::runtime_error("no driver lists the device");
}

log::Device record_of(const DeviceInfo& info) {
    return {.device = info.family,
            .device_name = info.name,
            .device_id = info.pci_id,
            .driver_version = info.driver_version,
            .register_sizes = info.register_sizes,
            .simd_widths = info.simd_widths,
            .threads_per_eu = info.threads_per_eu,
            .eus_per_subslice = info.eus_per_subslice,
            .max_group_items = info.max_group_items,
            .max_local_bytes = info.max_local_bytes,
            .memory_bytes = info.memory_bytes,
            .hardware_threads = info.hardware_threads};
}

}  // namespace

void* Driver::extension(const Api& api, const char* name) const {
    void* address = nullptr;
    const ze_result_t result = api.zeDriverGetExtensionFunctionAddress(handle, name, &address);
    return result == ZE_RESULT_SUCCESS ? address : nullptr;
}

Driver& find_driver(const Api& api, ze_driver_handle_t handle) {
    if (Driver* known = drivers.find(handle)) return *known;
    const std::lock_guard guard(discovery_lock);
    return register_driver(api, handle);
}

Device& find_device(const Api& api, ze_device_handle_t handle) {
    if (Device* known = devices.find(handle)) return *known;
    const std::lock_guard guard(discovery_lock);
    if (Device* known = devices.find(handle)) return *known;

    Driver& driver = owner_of(api, handle);
    std::unique_ptr<Device> made(
        new Device{describe_device(api, handle, driver.version), handle, &driver});
    Device& device = *made;
    runtime().log.write(record_of(device.info));
    devices.insert(handle, std::move(made));
    return device;
}

}  // namespace zeshim
