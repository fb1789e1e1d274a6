#pragma once

namespace zeshim {

// The shim's export of this name, or null.
void* exported_hook(const char* name) noexcept;

// Stands in for dlsym when the name is hooked. It must be reached by a jump.
void* look_up_hooked_name(void* handle, const char* name) noexcept;

}  // namespace zeshim
