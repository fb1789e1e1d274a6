#pragma once

#include <map>
#include <optional>
#include <string>

#include "formats/native/binary.hpp"
#include "policies/device.hpp"
#include "shim/driver/api.hpp"

namespace zeshim {

// Questions to a module that the driver has built. It does not own the module.
class BuiltModule {
public:
    BuiltModule(const Api& api, const DeviceInfo& device, ze_module_handle_t handle)
        : api_(&api), device_(&device), handle_(handle) {}

    ze_module_handle_t handle() const { return handle_; }

    // Empty if the driver does not give its binary.
    Bytes binary_if_any() const;

    // These throw DriverError.
    Bytes native_binary() const;
    Owned<ze_kernel_handle_t> create_kernel(const std::string& name,
                                            ze_kernel_flags_t flags = 0) const;
    // `assumed_registers` serves only to work out the group limit where all else is silent.
    engine::Measurement measure(ze_kernel_handle_t kernel, const std::string& name,
                                std::uint32_t assumed_registers = 0);
    engine::Measurement measure(const std::string& name, std::uint32_t assumed_registers = 0);

    // The private memory that the driver sets aside for each handle of a kernel with these figures.
    std::uint64_t handle_memory_bytes(const std::string& name, const Figures& figures);

    // What the native binary records. It is read once, at the first call; null if it cannot be.
    const native::Kernel* recorded(const std::string& name);

private:
    const Api* api_;
    const DeviceInfo* device_;
    ze_module_handle_t handle_;
    std::optional<std::map<std::string, native::Kernel>> recorded_;
};

}  // namespace zeshim
