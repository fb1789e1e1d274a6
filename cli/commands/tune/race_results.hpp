#pragma once

#include <span>

#include "analysis/job.hpp"
#include "cli/commands/tune/contest.hpp"

namespace zeshim::cli {

// Gives the kernel its contenders and their times, from its rows in a run with every cure. False if
// they do not tell what each policy would do for nearly all of its launches.
bool take_race_results(std::span<const KernelRow* const> rows, TunedKernel& kernel);

}  // namespace zeshim::cli
