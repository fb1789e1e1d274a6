#pragma once

#include "policies/choice/case.hpp"

// How good a candidate has turned out.
namespace zeshim {

// For a trial whose figures have been measured: sets its limits, and its reason. One that is good
// counts as beaten until `add_trial` has ranked it.
void judge(const KernelCase& kernel, Trial& trial);

// Of the good trials, the one that costs least is chosen; the milder one on a tie.
void add_trial(KernelCase& kernel, Trial trial);

// Whether the launch fits the build, and keeps enough occupancy on it.
bool takes(const KernelCase& kernel, const Trial& trial, const LaunchShape& launch);

// Why this much more device memory, for all of the process's rebuilds, is too much.
std::optional<Reason> why_too_much_memory(const KernelCase& kernel, std::uint64_t added_bytes);

}  // namespace zeshim
