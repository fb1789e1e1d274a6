#pragma once

#include "base/hash.hpp"
#include "formats/log/records.hpp"
#include "policies/rebuild/case.hpp"

// Which candidate to build next, how good it turned out, and what to tell the log.
namespace zeshim {

// Needs only the settings and the figures, so a healthy kernel costs no look at its module.
bool needs_attention(const KernelCase& kernel);

// Empty when the kernel is cured or nothing is left to try.
std::optional<Recipe> next_recipe(const KernelCase& kernel);

// Sets the outcome of a trial whose figures have been measured.
void judge(const KernelCase& kernel, Trial& trial);

// The usable trial that spills least; the milder one on a tie.
const Trial* best_trial(const KernelCase& kernel);

// All in a case that can change its trials.
Hash case_hash(const KernelCase& kernel);

// Fills in the decision, its reason and the figures.
void describe_decision(const KernelCase& kernel, log::Kernel& record);
log::Candidate describe_trial(const KernelCase& kernel, const Trial& trial);

}  // namespace zeshim
