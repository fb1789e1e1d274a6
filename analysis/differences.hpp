#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zeshim {

// For each of these demangled names, returns the template arguments that tell it from the others,
// in their order. An argument is given by its last word.
std::vector<std::vector<std::string_view>> telling_arguments(
    const std::vector<std::string_view>& names);

}  // namespace zeshim
