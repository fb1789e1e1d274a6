#pragma once

#include "policies/choice/case.hpp"

// The one measure by which a kernel's builds are ranked.
namespace zeshim {

// Compares what two builds move for one work-item, in spills and private memory together. That is
// their traffic where both have been read, and else their bytes.
bool spills_less(const KernelCase& kernel, const Figures& one, const Figures& other);

// The same, with what each gives up: a build with half the threads, or half the width, must remove
// a quarter of what the other leaves.
bool is_better(const KernelCase& kernel, const Trial& one, const Trial& other);

// Such as "2112 bytes with a traffic of 1764".
std::string describe_spill(const Figures& build);

}  // namespace zeshim
