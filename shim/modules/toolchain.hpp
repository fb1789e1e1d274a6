#pragma once

#include "formats/hash.hpp"
#include "policies/device.hpp"

namespace zeshim {

// All outside a module's source that changes what it compiles to: the device, the driver, the
// compiler, and the variables that steer those.
Hash toolchain_hash(const DeviceInfo& device);

}  // namespace zeshim
