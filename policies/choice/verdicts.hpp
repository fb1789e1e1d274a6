// Combines the verdicts of a kernel's races, of which each size class has one.
#pragma once

#include <span>
#include <string_view>

#include "formats/log/records.hpp"
#include "policies/recipe.hpp"

namespace zeshim {

// Returns whether a race's outcome is a verdict, even if that is only that no build is faster.
bool is_verdict(std::string_view outcome);

// Returns the winners, the smallest launches first. Of two races for one size, the first counts.
std::vector<SizedRecipe> winners_by_size(std::span<const log::Race> races);

// Returns the share of the time of the contender `build` that the race's winner saves.
double gain_over(const log::Race& race, const std::string& build);

// If all races have the same winner, that build replaces the static choice in the kernel's record
// and among its candidates. Otherwise the record gets the winners by size.
void crown_winners(std::span<const log::Race> races, log::Kernel& record,
                   std::span<log::Candidate> candidates);

}  // namespace zeshim
