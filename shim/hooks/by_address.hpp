#pragma once

#include <string_view>

#include "shim/driver/level_zero.hpp"

// Drivers 25.27 to 25.44 offer the mutable-command calls by extension address.
namespace zeshim::hooks {

// What the application is to get in place of the driver's own function.
void* hook_by_address(ze_driver_handle_t driver, std::string_view name, void* real) noexcept;

}  // namespace zeshim::hooks
