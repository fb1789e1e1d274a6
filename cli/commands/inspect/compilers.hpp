#pragma once

#include "formats/module_source.hpp"
#include "formats/offline/images.hpp"

// These functions turn input that the driver cannot take into SPIR-V, with a compiler from PATH.
// They throw FormatError.
namespace zeshim::cli {

// Turns an object file's images into SPIR-V. Until the object is linked they hold LLVM bitcode,
// which only its own compiler can read. The file's other images stay as they are.
std::vector<offline::Image> link_objects(const std::string& path,
                                         std::vector<offline::Image> images);

// Compiles OpenCL C to SPIR-V, for an old driver that takes no OpenCL C.
ModuleSource compile_opencl_c(const ModuleSource& source, const std::string& family);

}  // namespace zeshim::cli
