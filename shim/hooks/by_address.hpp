#pragma once

#include <string_view>

#include "shim/driver/level_zero.hpp"

// Hooks for what the application gets from the driver itself: Intel's `zex` extensions, and on
// drivers 25.27 to 25.44 the mutable-command calls.
namespace zeshim::hooks {

// What the application is to get in place of the driver's own function. `driver` is the driver's
// handle, or that of its library.
void* hook_by_address(const void* driver, std::string_view name, void* real) noexcept;

}  // namespace zeshim::hooks
