#pragma once

#include "policies/choice/case.hpp"

// The one measure by which a kernel's builds are ranked.
namespace zeshim {

// Compares the spills and private memory of two builds, for one work-item: by traffic if both
// builds' code has been read, and otherwise by bytes.
bool spills_less(const KernelCase& kernel, const Figures& one, const Figures& other);

// Compares like `spills_less`, but a build that halves the threads or the SIMD width must also cut
// the other build's cost by a quarter.
bool is_better(const KernelCase& kernel, const Trial& one, const Trial& other);

// Returns text such as "2112 bytes with a traffic of 1764".
std::string describe_spill(const Figures& build);

}  // namespace zeshim
