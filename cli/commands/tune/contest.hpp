#pragma once

#include "cli/commands/tune/samples.hpp"
#include "policies/choice/rank_test.hpp"

namespace zeshim::cli {

// With fewer runs, not even a clean sweep is as unlikely as `significance`.
inline constexpr unsigned min_repeats = 5;
inline constexpr unsigned max_repeats = 50;

struct Contest {
    const Contender* winner = nullptr;  // null: inconclusive
    const Contender* loser = nullptr;
    double gain_percent = 0;
};

// A contender takes over from a simpler one only by a win beyond both the noise and the least gain.
// The application's own build needs such a win too, since a rule for it departs from the default.
Contest judge(const TunedKernel& kernel, double min_gain_percent);

}  // namespace zeshim::cli
