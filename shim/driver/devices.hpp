#pragma once

#include <array>
#include <atomic>

#include "base/lock.hpp"
#include "policies/device.hpp"
#include "shim/driver/api.hpp"

// Drivers and devices live as long as the process, and so does their state.
namespace zeshim {

enum class LaunchPath : std::uint8_t { undecided, native, extension, emulated, off };

// How one of the two newer launch calls reaches one driver.
struct LaunchChoice {
    std::atomic<LaunchPath> path = LaunchPath::undecided;
    std::atomic<void*> extension = nullptr;  // the driver's own function, which takes raw handles
    std::atomic<bool> seen_to_work = false;  // on the path `off`
    Lock deciding;
};

struct Driver {
    ze_driver_handle_t handle = nullptr;
    std::string version;
    std::uint32_t api_version = 0;
    LaunchChoice with_arguments;
    LaunchChoice with_parameters;

    // Null if the driver has no such function.
    void* extension(const Api& api, const char* name) const;
};

struct Device {
    ze_device_handle_t handle = nullptr;
    Driver* driver = nullptr;
    DeviceInfo info;
    double ticks_per_second = 0;
    std::uint64_t timestamp_mask = 0;
    // Learnt from a rebuild, on a device that does not list its register sizes.
    std::atomic<bool> ignores_sizes = false;
};

Driver& find_driver(const Api& api, ze_driver_handle_t handle);

// The first call for a device asks the driver about it, and logs the answer.
Device& find_device(const Api& api, ze_device_handle_t handle);

}  // namespace zeshim
