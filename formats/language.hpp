#pragma once

#include "base/fields.hpp"

namespace zeshim {

// What a kernel is written in.
ZESHIM_NAMED_ENUM(Language, unknown, sycl, openmp, opencl_c, triton)

// Tells the language by the kernel's name, or else returns `stated`. DPC++ and the OpenMP compilers
// state no language in a module, but mark the names of kernels.
Language language_of(std::string_view kernel, Language stated = Language::unknown);

}  // namespace zeshim
