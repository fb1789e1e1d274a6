// Tests whether one build is faster than another, for races and `zeshim tune` alike.
#pragma once

#include <span>
#include <vector>

#include "formats/log/records.hpp"

namespace zeshim {

// A difference counts from this many standard deviations on, which luck gives once in 200 times.
inline constexpr double enough_evidence = 2.576;

// The times of two builds, taken in random order under the same conditions.
struct Stratum {
    std::vector<double> fast;
    std::vector<double> slow;
    std::uint32_t block = 0;  // the block's number, if the times are from a race
};

double median(std::vector<double> values);

// Returns whether the `fast` times rank below the `slow` times by at least `evidence` standard
// deviations of what luck gives. This is van Elteren's one-sided test, which ranks each time only
// within its own stratum.
bool ranks_lower(std::span<const Stratum> strata, double evidence = enough_evidence);

// Returns the share of the `slow` build's time that the `fast` one saves. A stratum weighs more if
// it has more times, or longer ones.
double gain_of(std::span<const Stratum> strata);

// Returns a stratum for each block of a race in which both contenders were timed. The times are for
// one work-item, so that launches of nearly equal size can be compared.
std::vector<Stratum> strata_of(std::span<const log::RaceTime> times, std::uint32_t fast,
                               std::uint32_t slow);

}  // namespace zeshim
