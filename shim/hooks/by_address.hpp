#pragma once

#include <string_view>

#include "shim/driver/level_zero.hpp"

// Hooks for what the application gets from the driver itself: Intel's `zex` extensions, and on
// drivers 25.27 to 25.44 the mutable-command calls.
namespace zeshim::hooks {

// Returns what the application gets in place of the driver's function `real`. `driver` is the
// handle of the driver or of its library.
void* hook_by_address(const void* driver, std::string_view name, void* real) noexcept;

}  // namespace zeshim::hooks
