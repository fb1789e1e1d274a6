#pragma once

#include <map>
#include <optional>
#include <string>

#include "formats/native/binary.hpp"
#include "shim/driver/devices.hpp"

namespace zeshim {

struct Measurement {
    Figures figures;
    std::optional<std::uint32_t> required_group_items;
    std::uint32_t argument_count = 0;
    bool spill_rounded = false;
};

// Questions to a module that the driver has built. It does not own the module.
class BuiltModule {
public:
    BuiltModule(const Api& api, const Device& device, ze_module_handle_t handle)
        : api_(&api), device_(&device), handle_(handle) {}

    ze_module_handle_t handle() const { return handle_; }

    // These throw DriverError.
    Bytes native_binary() const;
    Owned<ze_kernel_handle_t> create_kernel(const std::string& name,
                                            ze_kernel_flags_t flags = 0) const;
    // `assumed_registers` serves only to work out the group limit where all else is silent.
    Measurement measure(ze_kernel_handle_t kernel, const std::string& name,
                        std::uint32_t assumed_registers = 0);
    Measurement measure(const std::string& name, std::uint32_t assumed_registers = 0);

    // What the native binary records. It is read once, at the first call; nothing if it cannot be.
    const std::map<std::string, native::Kernel>& all_recorded();
    const native::Kernel* recorded(const std::string& name);

private:
    const Api* api_;
    const Device* device_;
    ze_module_handle_t handle_;
    std::optional<std::map<std::string, native::Kernel>> recorded_;
};

// A module of the shim's own.
struct Sibling {
    Sibling(const Api& api, const Device& device, Owned<ze_module_handle_t> module)
        : owner(std::move(module)), built(api, device, owner.get()) {}

    Owned<ze_module_handle_t> owner;
    BuiltModule built;
};

}  // namespace zeshim
