#pragma once

#include "shim/driver/devices.hpp"

namespace zeshim {

// The first call for a device finds the driver's and the compiler's files, and how to start a
// worker on them. It calls the dynamic linker, so the caller holds no lock.
engine::Toolchain& toolchain_for(const Api& api, Device& device);

}  // namespace zeshim
