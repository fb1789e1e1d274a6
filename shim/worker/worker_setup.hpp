#pragma once

#include "base/hash.hpp"
#include "policies/device.hpp"

namespace zeshim {

// What a worker needs to build as the application's own driver would.
struct WorkerSetup {
    struct Library {
        std::string path;
        std::optional<Hash> fingerprint;  // where no other file will do

        static void fields(auto& self, auto&& field) {
            field("path", self.path);
            field("fingerprint", self.fingerprint);
        }
    };

    std::vector<Library> libraries;  // to load in this order
    std::string loader;              // the one of them that has Level Zero's functions
    Hash device_model;
    Bytes device_uuid;

    static void fields(auto& self, auto&& field) {
        field("libraries", self.libraries);
        field("loader", self.loader);
        field("device_model", self.device_model);
        field("device_uuid", self.device_uuid);
    }
};

// Equal for devices that a driver compiles alike for.
inline Hash model_of(const DeviceInfo& device) {
    Hash hash;
    hash.add(device.driver_version).add(device.name).add(device.pci_id).add(device.ip_version);
    return hash.add(device.max_group_items)
        .add(device.max_local_bytes)
        .add(device.hardware_threads);
}

}  // namespace zeshim
