#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace zeshim {

inline constexpr std::size_t max_mangled_bytes = 32 << 10;
// A mangled name can repeat its own parts, so a short name can expand to any amount of text.
inline constexpr std::size_t max_demangled_bytes = 1 << 20;

// Returns a kernel's name as its author would read it. SYCL's `_ZTS...` gives the kernel's type. A
// name that is not mangled, is malformed or is past a limit comes back unchanged.
std::string demangle(std::string_view name);

}  // namespace zeshim
