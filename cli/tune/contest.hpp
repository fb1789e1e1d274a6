#pragma once

#include <span>

#include "cli/tune/samples.hpp"

namespace zeshim::cli {

// With fewer runs, not even a clean sweep is as unlikely as `significance`.
inline constexpr unsigned min_repeats = 5;
inline constexpr unsigned max_repeats = 50;
inline constexpr double significance = 0.005;

double median(std::vector<double> values);

// The chance that `fast` lies this far below `slow` if both come from one source: the exact
// one-sided Mann-Whitney test. A tie counts against `fast`.
double chance_of_luck(std::span<const double> fast, std::span<const double> slow);

struct Contest {
    const Contender* winner = nullptr;  // null: inconclusive
    const Contender* loser = nullptr;

    double gain_percent() const;
};

// A contender takes over from a simpler one only by a win beyond both the noise and the least gain.
// The application's own build needs such a win too, since a rule for it departs from the default.
Contest judge(const TunedKernel& kernel, double min_gain_percent);

}  // namespace zeshim::cli
