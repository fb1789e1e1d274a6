#pragma once

#include "policies/choice/case.hpp"

// Judges how good a candidate has turned out.
namespace zeshim {

// Sets a trial's limits and reason from its figures. A good trial counts as beaten until
// `add_trial` has ranked it.
void judge(const KernelCase& kernel, Trial& trial);

// Adds the trial, and chooses it if it is good and costs least so far. On a tie the earlier trial
// stays chosen.
void add_trial(KernelCase& kernel, Trial trial);

// Returns whether the launch fits the build, and keeps enough occupancy on it.
bool takes(const KernelCase& kernel, const Trial& trial, const LaunchShape& launch);

// Says why the process's rebuilds may not add this much device memory in all, if they may not.
std::optional<Reason> why_too_much_memory(const KernelCase& kernel, std::uint64_t added_bytes);

}  // namespace zeshim
