#pragma once

#include <string_view>

namespace zeshim {

// Writes one line to stderr. The write raises no SIGPIPE and leaves the application's stdio alone.
void warn(std::string_view message);

}  // namespace zeshim
