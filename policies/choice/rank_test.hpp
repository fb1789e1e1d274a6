// Whether one build is faster than another: the one test behind races and `zeshim tune`.
#pragma once

#include <span>
#include <vector>

#include "formats/log/records.hpp"

namespace zeshim {

// The evidence at which a difference counts: luck gives as much once in 200 times.
inline constexpr double enough_evidence = 2.576;

// Times of two builds that were taken under the same conditions, in random order.
struct Stratum {
    std::vector<double> fast;
    std::vector<double> slow;
    std::uint32_t block = 0;  // of a race
};

double median(std::vector<double> values);

// Returns whether `fast` lies below `slow` by at least so many standard deviations of what luck
// gives. This is van Elteren's one-sided test, which ranks no time against those of another
// stratum.
bool ranks_lower(std::span<const Stratum> strata, double evidence = enough_evidence);

// Returns the share of the time that `fast` saves. Long launches weigh more.
double gain_of(std::span<const Stratum> strata);

// Returns one for each block of a race in which both contenders were timed. Times are for one
// work-item, so that launches of nearly one size can be compared.
std::vector<Stratum> strata_of(std::span<const log::RaceTime> times, std::uint32_t fast,
                               std::uint32_t slow);

}  // namespace zeshim
