#pragma once

#include <atomic>

#include "base/lock.hpp"
#include "engine/host.hpp"
#include "shim/driver/device_query.hpp"

// Drivers and devices live as long as the process, and so does their state.
namespace zeshim {

enum class LaunchPath : std::uint8_t { undecided, native, extension, emulated, off };

// How one of the two newer launch calls reaches one driver.
struct LaunchChoice {
    std::atomic<LaunchPath> path = LaunchPath::undecided;
    std::atomic<void*> extension = nullptr;  // the driver's own function, which takes raw handles
    // On the path `off`, the driver has accepted the call at least once.
    std::atomic<bool> seen_to_work = false;
    Lock deciding;
};

struct Driver {
    ze_driver_handle_t handle = nullptr;
    std::string version;
    std::uint32_t api_version = 0;
    LaunchChoice with_arguments;
    LaunchChoice with_parameters;

    // Returns null if the driver has no such function.
    void* extension(const Api& api, const char* name) const;
};

// One moment, on the host's clock and on the device's.
struct ClockPair {
    std::uint64_t host_ns = 0;  // since the Unix epoch
    std::uint64_t device_ticks = 0;
};

struct Device : DeviceFacts {
    ze_device_handle_t handle = nullptr;
    Driver* driver = nullptr;
    std::atomic<engine::Toolchain*> toolchain = nullptr;  // from the first search on
    std::atomic<std::uint64_t> added_memory_bytes = 0;    // by all of the shim's own kernels
    std::atomic<ClockPair*> clocks = nullptr;             // from the first traced launch on
};

Driver& find_driver(const Api& api, ze_driver_handle_t handle);

// The first call for a device asks the driver about it, and logs the answer.
Device& find_device(const Api& api, ze_device_handle_t handle);

}  // namespace zeshim
