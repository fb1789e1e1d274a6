#include "shim/driver/devices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/handle_map.hpp"
#include "shim/driver/raw_handles.hpp"
#include "shim/runtime/runtime.hpp"

namespace zeshim {
namespace {

constinit HandleMap<Driver, 4> drivers;
constinit HandleMap<Device, 8> devices;
constinit HandleMap<Driver*, 8> owners;  // of root devices and all below them
constinit Lock discovery_lock;

template <typename Handle, typename Enumerate>
std::vector<Handle> list_handles(Enumerate enumerate) {
    std::uint32_t count = 0;
    if (enumerate(&count, nullptr) != ZE_RESULT_SUCCESS || count == 0) return {};
    std::vector<Handle> handles(count);
    if (enumerate(&count, handles.data()) != ZE_RESULT_SUCCESS) return {};
    handles.resize(count);
    return handles;
}

void note_owner(const Api& api, Driver& driver) {
    auto pending = list_handles<ze_device_handle_t>(
        [&](auto* count, auto out) { return api.zeDeviceGet(driver.handle, count, out); });
    while (!pending.empty()) {
        ze_device_handle_t device = pending.back();
        pending.pop_back();
        if (owners.find(device)) continue;
        owners.insert(device, std::make_unique<Driver*>(&driver));
        const auto below = list_handles<ze_device_handle_t>(
            [&](auto* count, auto out) { return api.zeDeviceGetSubDevices(device, count, out); });
        pending.insert(pending.end(), below.begin(), below.end());
    }
}

Driver& register_driver(const Api& api, ze_driver_handle_t handle) {
    if (Driver* known = drivers.find(handle)) return *known;
    ze_driver_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    check(api.zeDriverGetProperties(handle, &properties), "zeDriverGetProperties");

    auto made = std::make_unique<Driver>();
    Driver& driver = *made;
    driver.handle = handle;
    const std::uint32_t version = properties.driverVersion;
    driver.version =
        fmt::format("{}.{}.{}", version >> 24, (version >> 16) & 0xff, version & 0xffff);
    ze_api_version_t api_version{};
    api.zeDriverGetApiVersion(handle, &api_version);
    driver.api_version = api_version;
    raw_handles::note_driver(handle);
    drivers.insert(handle, std::move(made));
    note_owner(api, driver);
    return driver;
}

// Usually zeDeviceGet has shown the driver. The rest is for devices that came some other way.
Driver& owner_of(const Api& api, ze_device_handle_t device) {
    if (!owners.find(device)) {
        const auto all = list_handles<ze_driver_handle_t>(
            [&](auto* count, auto out) { return api.zeDriverGet(count, out); });
        for (ze_driver_handle_t handle : all) note_owner(api, register_driver(api, handle));
    }
    if (Driver** owner = owners.find(device)) return **owner;
    throw std::runtime_error("no driver lists the device");
}

std::vector<std::uint32_t> register_sizes(const Api& api, const Device& device) {
    constexpr std::uint32_t max_sizes = 32;
    std::vector<std::uint32_t> sizes(max_sizes);
    RegisterSizesExtension query{.count = max_sizes, .sizes = sizes.data()};
    ze_device_module_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
                                             .pNext = &query};
    api.zeDeviceGetModuleProperties(device.handle, &properties);
    std::erase(sizes, 0);  // an old driver writes nothing
    std::ranges::sort(sizes);
    return sizes.empty() ? family_register_sizes(device.info.family) : sizes;
}

void describe(const Api& api, Device& device) {
    NumberExtension ip_version{.stype = stype_device_ip_version};
    ze_device_properties_t general{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
                                   .pNext = &ip_version};
    check(api.zeDeviceGetProperties(device.handle, &general), "zeDeviceGetProperties");
    ze_device_compute_properties_t compute{.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    check(api.zeDeviceGetComputeProperties(device.handle, &compute),
          "zeDeviceGetComputeProperties");

    const std::uint32_t widths =
        std::min<std::uint32_t>(compute.numSubGroupSizes, ZE_SUBGROUPSIZE_COUNT);
    device.info = {.family = device_family(ip_version.number, general.deviceId),
                   .name = std::string(general.name, strnlen(general.name, sizeof general.name)),
                   .pci_id = general.deviceId,
                   .ip_version = ip_version.number,
                   .driver_version = device.driver->version,
                   .simd_widths = {compute.subGroupSizes, compute.subGroupSizes + widths},
                   .threads_per_eu = general.numThreadsPerEU,
                   .eus_per_subslice = general.numEUsPerSubslice,
                   .max_group_items = compute.maxTotalGroupSize,
                   .max_local_bytes = compute.maxSharedLocalMemory};
    std::ranges::sort(device.info.simd_widths);
    device.info.register_sizes = register_sizes(api, device);

    // With the 1.2 structure type the resolution is in ticks a second.
    device.ticks_per_second = static_cast<double>(general.timerResolution);
    const std::uint32_t bits = general.kernelTimestampValidBits;
    device.timestamp_mask = bits == 0 || bits >= 64 ? ~std::uint64_t{0} : (1ULL << bits) - 1;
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
            .max_local_bytes = info.max_local_bytes};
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

    auto made = std::make_unique<Device>();
    Device& device = *made;
    device.handle = handle;
    device.driver = &owner_of(api, handle);
    describe(api, device);
    runtime().log.write(record_of(device.info));
    devices.insert(handle, std::move(made));
    return device;
}

}  // namespace zeshim
