// A framework launches its user's code through templates of its own, which give the kernel its
// type. The user's function, lambda or functor is among their arguments.
#pragma once

#include <string_view>

namespace zeshim {

struct LaunchedCode {
    std::string_view name;         // a part of the type; empty if that wraps nothing
    bool is_in_framework = false;  // whose launch its user cannot change
};

// `type` is demangled.
LaunchedCode launched_code(std::string_view type);

}  // namespace zeshim
