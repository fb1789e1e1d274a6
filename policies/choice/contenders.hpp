#pragma once

#include "policies/choice/case.hpp"

// The builds that a kernel's race is between. Beside the static choice they are those with one cure
// fewer, since any one cure can cost time.
namespace zeshim {

// Whether its settings ask for a race. What a rule demands is not put in question.
bool is_measured(const KernelCase& kernel);

// For a search that is over: returns the recipes that a race needs, and that it has not tried.
std::vector<Recipe> missing_contenders(const KernelCase& kernel);

// Returns the simplest first, and so the original, which is null. Without a race there are none.
std::vector<const Trial*> contenders_of(const KernelCase& kernel);

}  // namespace zeshim
