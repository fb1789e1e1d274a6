#pragma once

#include <span>
#include <vector>

#include "formats/log/records.hpp"

// Whether one build is faster than another: the one test behind races and `zeshim tune`.
namespace zeshim {

// The chance of luck at which a difference counts.
inline constexpr double significance = 0.005;

// Times of two builds that were taken under the same conditions, in random order.
struct Stratum {
    std::vector<double> fast;
    std::vector<double> slow;
};

double median(std::vector<double> values);

// The chance that `fast` lies this far below `slow` if both come from one source: the exact
// one-sided Mann-Whitney test, with no time ranked against another stratum's. A tie counts against
// `fast`.
double chance_of_luck(std::span<const Stratum> strata);

// How much less time `fast` takes. Long launches weigh more.
double gain_percent(std::span<const Stratum> strata);

// One for each block of a race in which both contenders were timed.
std::vector<Stratum> strata_of(std::span<const log::RaceTime> times, std::uint32_t fast,
                               std::uint32_t slow);

}  // namespace zeshim
