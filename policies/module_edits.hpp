#pragma once

#include "formats/program.hpp"
#include "policies/config/settings.hpp"

// What rules change in a module before the driver sees it.
namespace zeshim {

// Applies build.add_options and build.remove_options. Returns whether the flags changed.
bool edit_options(const Settings& settings, ModuleSource& source);

// Returns a source with the user's SPIR-V and the original's flags and constants. Throws
// FormatError, naming the difference, if the kernels' names or signatures differ.
ModuleSource replace_code(const Program& original, Bytes spirv);

}  // namespace zeshim
