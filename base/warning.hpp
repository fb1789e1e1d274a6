#pragma once

#include <string_view>

namespace zeshim {

// One line on stderr. It raises no SIGPIPE and leaves the application's stdio alone.
void warn(std::string_view message);

}  // namespace zeshim
