#pragma once

#include "policies/choice/case.hpp"

// Which candidates a kernel should get.
namespace zeshim {

// Needs only the settings and the figures, so a healthy kernel costs no look at its module.
bool needs_attention(const KernelCase& kernel);

// Whether rebuild.use asks for the application's own build.
bool keeps_original(const KernelCase& kernel);

// Returns the likeliest recipe after the trials so far. There is none once the kernel is cured, or
// when nothing is left that could win.
std::optional<Recipe> next_recipe(const KernelCase& kernel);

// Returns the recipe under which the compiler is known to give the same build as under this one.
Recipe equivalent_recipe(const KernelCase& kernel, const Recipe& recipe);

// The rest is for a search that is over.

// Returns the good build of a recipe that rebuild.use names, or null.
const Trial* trial_of_named(const KernelCase& kernel, const Recipe& named);

// Whether a cure could do more if it knew the launches' groups.
bool awaits_group_size(const KernelCase& kernel);

// For a kernel that needs attention and has no trial.
Reason why_nothing_tried(const KernelCase& kernel);

// Returns the keys that, set to true, would give the kernel a build that it has not had.
std::vector<std::string> untried_keys(const KernelCase& kernel);
void turn_on(std::string_view key, Settings& settings);

inline constexpr std::string_view private_memory_key = "rebuild.private_memory";

}  // namespace zeshim
