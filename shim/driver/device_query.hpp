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

// The lists are empty if the query is refused.
std::vector<ze_driver_handle_t> list_drivers(const Api& api);
// Returns the root devices and all of their sub-devices.
std::vector<ze_device_handle_t> list_devices(const Api& api, ze_driver_handle_t driver);
// Returns the index, in the driver's list, of the root device that is or contains `device`.
std::optional<std::size_t> root_index(const Api& api, ze_driver_handle_t driver,
                                      ze_device_handle_t device);

// These throw DriverError.
std::string driver_version(const Api& api, ze_driver_handle_t driver);
DeviceFacts describe_device(const Api& api, ze_device_handle_t device,
                            const std::string& driver_version);

}  // namespace zeshim
