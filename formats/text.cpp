#define FMT_HEADER_ONLY
#include "formats/text.hpp"

#include <fmt/format.h>

namespace zeshim {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
    return fmt::vformat(pattern, arguments);
}

}  // namespace zeshim
