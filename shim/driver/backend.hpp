#pragma once

#include "engine/backend.hpp"
#include "policies/device.hpp"
#include "shim/driver/api.hpp"

namespace zeshim {

// One device in one context, both of which outlive it.
class LevelZeroBackend final : public engine::Backend {
public:
    LevelZeroBackend(const Api& api, ze_context_handle_t context, ze_device_handle_t device,
                     DeviceInfo info)
        : api_(api), context_(context), device_(device), info_(std::move(info)) {}

    std::unique_ptr<Build> build(const ModuleSource& source) override;
    std::unique_ptr<Build> load(const Bytes& binary) override;

private:
    const Api& api_;
    ze_context_handle_t context_;
    ze_device_handle_t device_;
    DeviceInfo info_;
};

}  // namespace zeshim
