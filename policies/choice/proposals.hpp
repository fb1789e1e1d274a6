#pragma once

#include "policies/choice/case.hpp"

// Decides which candidates a kernel should get.
namespace zeshim {

// Returns whether the kernel needs a search. Only the settings and the figures decide that, so a
// healthy kernel's module is never read.
bool needs_attention(const KernelCase& kernel);

// Returns whether rebuild.use asks for the original, and for no other build.
bool keeps_original(const KernelCase& kernel);

// Returns the recipe that is likeliest to win, given the trials so far. There is none once the
// kernel is cured, or when no recipe is left that could win. If rebuild.use is set, this returns
// each recipe that it names in turn.
std::optional<Recipe> next_recipe(const KernelCase& kernel);

// Returns a recipe that has been tried and is known to give the same build as `recipe`, or else
// `recipe` itself.
Recipe equivalent_recipe(const KernelCase& kernel, const Recipe& recipe);

// The functions below are for a search that is over.

// Returns the trial of a recipe that rebuild.use names, or null if that is missing or was rejected.
const Trial* trial_of_named(const KernelCase& kernel, const Recipe& named);
// Says in words why such a recipe has no good build.
std::string why_not_built(const KernelCase& kernel, const Recipe& named);

// Returns whether a cure could do more if it knew the launches' group size.
bool awaits_group_size(const KernelCase& kernel);

// The kernel must need attention, and have no trial.
Reason why_nothing_tried(const KernelCase& kernel);

// Returns the keys that, set to true, would give the kernel a build that it has not had.
std::vector<std::string> untried_keys(const KernelCase& kernel);
void turn_on(std::string_view key, Settings& settings);

inline constexpr std::string_view private_memory_key = "rebuild.private_memory";

}  // namespace zeshim
