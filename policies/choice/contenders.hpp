#pragma once

#include "policies/choice/case.hpp"

// The builds that a kernel's race is between. Beside the static choice they are those that fewer
// cures would have given, since any one cure can cost time.
namespace zeshim {

struct Entrant {
    const Trial* trial = nullptr;  // null for the original
    // The fewest of `large_grf`, `narrow_simd` and `private_to_slm` that make it the static choice.
    std::vector<std::string> cures;
};

// Whether its settings ask for a race. A register size that a rule demands is not put in question.
bool is_measured(const KernelCase& kernel);

// As `untried_recipes`, and after those what only a race needs.
std::vector<Recipe> recipes_to_build(const KernelCase& kernel);

// For a trial of the first of them.
void add_built_trial(KernelCase& kernel, Trial trial);

// The original first. Empty if there is to be no race.
std::vector<Entrant> entrants_of(const KernelCase& kernel);

}  // namespace zeshim
