#pragma once

#include <string>
#include <string_view>

namespace zeshim {

// Returns the file name of the script, or the name of the module, that this process runs. It is
// empty unless the process is Python.
std::string python_script();

bool is_python(std::string_view path);

}  // namespace zeshim
