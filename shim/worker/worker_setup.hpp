#pragma once

#include "base/hash.hpp"
#include "policies/device.hpp"

namespace zeshim {

// What a worker needs to build as the application's own driver would.
struct WorkerSetup {
    std::vector<std::string> libraries;  // to load in this order
    std::string loader;                  // the library that has Level Zero's functions
    Hash device_model;

    ZESHIM_FIELDS(libraries, loader, device_model)
};

// Returns a hash that is equal for devices for which a driver compiles alike.
inline Hash model_of(const DeviceInfo& device) {
    return Hash().add(device.driver_version).add(device.pci_id).add(device.ip_version);
}

}  // namespace zeshim
