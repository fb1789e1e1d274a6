#pragma once

#include <cstdint>
#include <string>

namespace zeshim::test {

// OpenCL C that the generated kernels need, once in a file.
std::string generator_prelude();

// A kernel (out, in, rounds) that scrambles private arrays and writes their checksum. It is free of
// undefined behaviour, and its barriers show any two work-items that share a byte.
std::string generate_kernel(const std::string& name, std::uint64_t seed);

}  // namespace zeshim::test
