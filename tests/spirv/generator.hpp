#pragma once

#include <cstdint>
#include <string>

namespace zeshim::test {

// Returns the OpenCL C that the generated kernels need, once in each file.
std::string generator_prelude();

// Returns a kernel (out, in, rounds) that scrambles private arrays and writes their checksum. The
// kernel is free of undefined behaviour, and its barriers expose any two work-items that share a
// byte.
std::string generate_kernel(const std::string& name, std::uint64_t seed);

}  // namespace zeshim::test
