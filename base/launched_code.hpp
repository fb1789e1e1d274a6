// A framework launches its user's code through templates of its own, which give the kernel its
// type. The user's function, lambda or functor is among their arguments.
#pragma once

#include <string_view>

namespace zeshim {

struct LaunchedCode {
    std::string_view name;         // a part of the kernel's type; empty if the type wraps nothing
    bool is_in_framework = false;  // a framework launches it, so the user cannot change the launch
};

// Finds the user's code in a kernel's demangled type.
LaunchedCode launched_code(std::string_view type);

}  // namespace zeshim
