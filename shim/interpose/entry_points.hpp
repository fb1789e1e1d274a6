#pragma once

#include "shim/driver/loader.hpp"

namespace zeshim {

// Returns the shim's export of this name, or null.
void* exported_hook(const char* name) noexcept;
// Returns the hook of this name that calls through `copy`, whoever the caller is.
void* hook_for(const loader::Copy& copy, const char* name) noexcept;

// Stands in for dlsym when the name is hooked. It must be reached by a jump.
void* look_up_hooked_name(void* handle, const char* name) noexcept;
// Stands in for dlsym on a library's handle: Intel's driver exports some of its extensions.
void* look_up_driver_extension(void* handle, const char* name) noexcept;

}  // namespace zeshim
