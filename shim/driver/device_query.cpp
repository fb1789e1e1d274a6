#include "shim/driver/device_query.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace zeshim {
namespace {

// Level Zero's lists are asked for twice: for the count, then for the items.
template <typename Item, typename Enumerate>
std::vector<Item> list_of(Enumerate enumerate, const Item& blank = {}) {
    std::uint32_t count = 0;
    if (enumerate(&count, nullptr) != ZE_RESULT_SUCCESS || count == 0) return {};
    std::vector<Item> items(count, blank);
    if (enumerate(&count, items.data()) != ZE_RESULT_SUCCESS) return {};
    items.resize(count);
    return items;
}

std::vector<std::uint32_t> register_sizes(const Api& api, ze_device_handle_t device,
                                          const std::string& family) {
    constexpr std::uint32_t max_sizes = 32;
    std::vector<std::uint32_t> sizes(max_sizes);
    RegisterSizesExtension query{.count = max_sizes, .sizes = sizes.data()};
    ze_device_module_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
                                             .pNext = &query};
    api.zeDeviceGetModuleProperties(device, &properties);
    std::erase(sizes, 0);  // an old driver writes nothing
    std::ranges::sort(sizes);
    return sizes.empty() ? family_register_sizes(family) : sizes;
}

std::optional<std::uint64_t> memory_bytes(const Api& api, ze_device_handle_t device) {
    std::uint64_t total = 0;
    for (const ze_device_memory_properties_t& memory : list_of<ze_device_memory_properties_t>(
             [&](auto*count, auto out) {
                 return api.zeDeviceGetMemoryProperties(device, count, out);
             },
             {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES})) {
        total += memory.totalSize;
    }
    return total == 0 ? std::nullopt : std::optional(total);
}

std::vector<ze_device_handle_t> root_devices(const Api& api, ze_driver_handle_t driver) {
    return list_of<ze_device_handle_t>(
        [&](auto* count, auto out) { return api.zeDeviceGet(driver, count, out); });
}

std::vector<ze_device_handle_t> with_all_below(const Api& api,
                                               std::vector<ze_device_handle_t> devices) {
    for (std::size_t i = 0; i < devices.size(); ++i) {
        const auto list_below = [&](auto* count, auto out) {
            return api.zeDeviceGetSubDevices(devices[i], count, out);
        };
        for (ze_device_handle_t below : list_of<ze_device_handle_t>(list_below)) {
            if (std::ranges::count(devices, below) == 0) devices.push_back(below);
        }
    }
    return devices;
}

}  // namespace

std::vector<ze_driver_handle_t> list_drivers(const Api& api) {
    return list_of<ze_driver_handle_t>(
        [&](auto* count, auto out) { return api.zeDriverGet(count, out); });
}

std::vector<ze_device_handle_t> list_devices(const Api& api, ze_driver_handle_t driver) {
    return with_all_below(api, root_devices(api, driver));
}

std::optional<std::size_t> root_index(const Api& api, ze_driver_handle_t driver,
                                      ze_device_handle_t device) {
    const std::vector<ze_device_handle_t> roots = root_devices(api, driver);
    for (std::size_t i = 0; i < roots.size(); ++i) {
        if (std::ranges::count(with_all_below(api, {roots[i]}), device) != 0) return i;
    }
    return std::nullopt;
}

std::string driver_version(const Api& api, ze_driver_handle_t driver) {
    ze_driver_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    check(api.zeDriverGetProperties(driver, &properties), "zeDriverGetProperties");
    const std::uint32_t version = properties.driverVersion;
    return fmt::format("{}.{}.{}", version >> 24, (version >> 16) & 0xff, version & 0xffff);
}

DeviceFacts describe_device(const Api& api, ze_device_handle_t device,
                            const std::string& driver_version) {
    NumberExtension ip_version{.stype = stype_device_ip_version};
    ze_device_properties_t general{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
                                   .pNext = &ip_version};
    check(api.zeDeviceGetProperties(device, &general), "zeDeviceGetProperties");
    ze_device_compute_properties_t compute{.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    check(api.zeDeviceGetComputeProperties(device, &compute), "zeDeviceGetComputeProperties");

    const std::uint32_t widths =
        std::min<std::uint32_t>(compute.numSubGroupSizes, ZE_SUBGROUPSIZE_COUNT);
    DeviceInfo info{.family = device_family(ip_version.number, general.deviceId),
                    .name = std::string(general.name, strnlen(general.name, sizeof general.name)),
                    .pci_id = general.deviceId,
                    .ip_version = ip_version.number,
                    .driver_version = driver_version,
                    .simd_widths = {compute.subGroupSizes, compute.subGroupSizes + widths},
                    .threads_per_eu = general.numThreadsPerEU,
                    .eus_per_subslice = general.numEUsPerSubslice,
                    .max_group_items = compute.maxTotalGroupSize,
                    .max_local_bytes = compute.maxSharedLocalMemory,
                    .hardware_threads = general.numSlices * general.numSubslicesPerSlice *
                                        general.numEUsPerSubslice * general.numThreadsPerEU,
                    .memory_bytes = memory_bytes(api, device)};
    std::ranges::sort(info.simd_widths);
    info.register_sizes = register_sizes(api, device, info.family);

    const std::uint32_t bits = general.kernelTimestampValidBits;
    return {.info = std::move(info),
            // With the 1.2 structure type the resolution is in ticks a second.
            .ticks_per_second = static_cast<double>(general.timerResolution),
            .timestamp_mask = bits == 0 || bits >= 64 ? ~std::uint64_t{0} : (1ULL << bits) - 1};
}

}  // namespace zeshim
