#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/module.hpp"
#include "shim/driver/api.hpp"

namespace zeshim {

// Queries a module that the driver has built, without owning it.
class BuiltModule {
public:
    BuiltModule(const Api& api, const DeviceInfo& device, ze_module_handle_t handle)
        : api_(&api), device_(&device), handle_(handle) {}

    ze_module_handle_t handle() const { return handle_; }

    // Returns no bytes if the driver does not give the binary.
    Bytes binary_if_any() const;

    // These throw DriverError.
    Bytes native_binary() const;
    Owned<ze_kernel_handle_t> create_kernel(const std::string& name,
                                            ze_kernel_flags_t flags = 0) const;
    engine::Measurement measure(ze_kernel_handle_t kernel, const std::string& name);

    // Returns what the native binary records of a kernel, or null if that cannot be read. The
    // binary is read only at the first call.
    const native::Kernel* recorded(const std::string& name);

private:
    const Api* api_;
    const DeviceInfo* device_;
    ze_module_handle_t handle_;
    std::optional<std::map<std::string, native::Kernel>> recorded_;
};

}  // namespace zeshim
