#pragma once

#include "formats/module_source.hpp"
#include "formats/offline/images.hpp"

// Input that the driver cannot take, made SPIR-V by a compiler from PATH. These throw FormatError.
namespace zeshim::cli {

// An object holds LLVM bitcode until it is linked, and only its own compiler can read that. The
// file's other images stay as they are.
std::vector<offline::Image> link_objects(const std::string& path,
                                         std::vector<offline::Image> images);

// For an old driver, which takes no OpenCL C.
ModuleSource compile_opencl_c(const ModuleSource& source, const std::string& family);

}  // namespace zeshim::cli
