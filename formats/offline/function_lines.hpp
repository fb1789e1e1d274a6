#pragma once

#include <string>
#include <vector>

#include "formats/spirv/module.hpp"

// Debug information for SPIR-V that has none, in which each function is one line. The compiler
// carries lines through inlining to the machine code, and leaves that as it was.
namespace zeshim::offline {

// The names of the functions that do work: line 1 is the first.
std::vector<std::string> working_functions(const spirv::Module& module);

// Throws FormatError.
Bytes add_function_lines(const spirv::Module& module);

}  // namespace zeshim::offline
