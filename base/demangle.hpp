#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace zeshim {

// The demangler works on the caller's stack, and GCC's refuses longer names too.
inline constexpr std::size_t max_demangled_name_input = 1024;

// A kernel's name as its author would read it. SYCL's `_ZTS...` gives the kernel's type.
// A name that is not mangled, is malformed or is past the limit comes back unchanged.
std::string demangle(std::string_view name);

}  // namespace zeshim
