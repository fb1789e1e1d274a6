#pragma once

#include <string>

namespace zeshim {

// Returns the file name of the script, or the name of the module, that this process runs. It is
// empty unless the process is Python.
std::string python_script();

}  // namespace zeshim
