#pragma once

#include "formats/program.hpp"
#include "policies/config/settings.hpp"

// What rules change in a module before the driver sees it.
namespace zeshim {

// Applies build.add_options and build.remove_options. False if the flags stay the same.
bool edit_options(const Settings& settings, ModuleSource& source);

// The program with the user's SPIR-V in place of its own, and its flags and constants.
// Throws FormatError, saying how, if the kernels' names or signatures differ.
ModuleSource replace_code(const Program& original, Bytes spirv);

}  // namespace zeshim
