#pragma once

#include "policies/choice/case.hpp"

// The one measure by which a kernel's builds are ranked.
namespace zeshim {

// By what their spills cost one work-item: the traffic where both builds have been read, and else
// the bytes. Private memory that a build adds is taken to be used as often as the original's spill.
bool spills_less(const KernelCase& kernel, const Figures& one, const Figures& other);

// The same, with what each gives up: a build with half the threads, or half the width, must remove
// a quarter of what the other leaves.
bool is_better(const KernelCase& kernel, const Trial& one, const Trial& other);

// Such as "2112 bytes with a traffic of 1764".
std::string describe_spill(const Figures& build);

}  // namespace zeshim
