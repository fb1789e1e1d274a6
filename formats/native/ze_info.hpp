#pragma once

#include <string_view>
#include <vector>

#include "formats/native/binary.hpp"

namespace zeshim::native {

// Returns the kernels that a zebin's .ze_info section describes. Throws FormatError.
std::vector<Kernel> read_ze_info(std::string_view yaml);

}  // namespace zeshim::native
