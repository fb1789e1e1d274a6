#pragma once

#include <fmt/core.h>

#include <string>

namespace zeshim {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

// fmt::format, compiled once: distributions ship fmt only as a shared library, and its
// header-only mode costs seconds in every file.
template <typename... Args>
std::string text(fmt::format_string<const Args&...> pattern, const Args&... args) {
    return format_arguments(pattern, fmt::make_format_args(args...));
}

}  // namespace zeshim
