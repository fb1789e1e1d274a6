#pragma once

#include "base/hash.hpp"
#include "policies/device.hpp"

namespace zeshim {

// What is known, outside a module's source, to change what it compiles to: the device, the driver,
// the compiler, and the variables and files that steer those.
Hash toolchain_hash(const DeviceInfo& device);

}  // namespace zeshim
