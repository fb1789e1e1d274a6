#pragma once

#include "base/hash.hpp"
#include "policies/choice/case.hpp"

// Which candidates a kernel should get.
namespace zeshim {

// Needs only the settings and the figures, so a healthy kernel costs no look at its module.
bool needs_attention(const KernelCase& kernel);

// In the order in which to try them; each trial can change the rest. Empty when the kernel is cured
// or nothing is left.
std::vector<Recipe> untried_recipes(const KernelCase& kernel);

// For a finished search: whether a cure could do more if it knew the launches' groups.
bool awaits_group_size(const KernelCase& kernel);

// The case for a further search, with those trials of the first that still hold.
KernelCase for_launches_of(const KernelCase& searched, std::uint32_t group_items);

// For a kernel that needs attention and has no trial.
Reason why_nothing_tried(const KernelCase& kernel);

// All in a case that can change its trials.
Hash case_hash(const KernelCase& kernel);

}  // namespace zeshim
