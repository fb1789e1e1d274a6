#pragma once

#include <string>
#include <vector>

#include "policies/device.hpp"
#include "shim/driver/api.hpp"

// What drivers and devices say of themselves.
namespace zeshim {

struct DeviceFacts {
    DeviceInfo info;
    double ticks_per_second = 0;
    std::uint64_t timestamp_mask = 0;
};

// None where the driver refuses.
std::vector<ze_driver_handle_t> list_drivers(const Api& api);
// Root devices and all below them.
std::vector<ze_device_handle_t> list_devices(const Api& api, ze_driver_handle_t driver);
// Returns the place, in the driver's list, of the root device that this one is or lies below.
std::optional<std::size_t> root_index(const Api& api, ze_driver_handle_t driver,
                                      ze_device_handle_t device);

// These throw DriverError.
std::string driver_version(const Api& api, ze_driver_handle_t driver);
DeviceFacts describe_device(const Api& api, ze_device_handle_t device,
                            const std::string& driver_version);

}  // namespace zeshim
