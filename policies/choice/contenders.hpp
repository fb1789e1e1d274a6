#pragma once

#include "policies/choice/case.hpp"

// Picks the builds that run in a kernel's race: the static choice, and the builds with one cure
// fewer, since any one cure can cost time.
namespace zeshim {

// Returns whether the kernel's settings ask for a race. A build that a rule demands is never raced.
bool is_measured(const KernelCase& kernel);

// Returns the recipes that a race needs and that the finished search has not tried.
std::vector<Recipe> missing_contenders(const KernelCase& kernel);

// Returns the contenders, simplest first, so the original (null) leads. Without a race there are
// none.
std::vector<const Trial*> contenders_of(const KernelCase& kernel);

}  // namespace zeshim
