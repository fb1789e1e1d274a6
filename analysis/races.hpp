#pragma once

#include "analysis/job.hpp"
#include "policies/choice/verdicts.hpp"

// What the races between a kernel's builds have shown.
namespace zeshim {

bool is_verdict_of_race(const log::Kernel& record);

// Keeps `races` sorted by size class, smallest first. Of two races for one class, the more
// informative stays.
void add_race(std::vector<log::Race>& races, const log::Race& race);

// Returns each contender's times, in nanoseconds, for the launch shape that took the most time.
std::vector<std::vector<double>> times_of_main_shape(const log::Race& race);

// These two return an empty string if there are no times.
std::string median_text(const std::vector<double>& times_ns);
std::string range_text(const std::vector<double>& times_ns);
// Returns text such as "1.00 ms a launch (980.0 us - 1.03 ms over 12 launches)".
std::string spread_text(const std::vector<double>& times_ns);

// Returns text such as "from 65,536 work-items", or an empty string if the race has no size class.
std::string size_text(const log::Race& race);

// Says which build won, as in "original won", or why no build did.
std::string race_text(const log::Race& race);

// Returns whether both have had races, and no size class has a different winner in each.
bool have_same_winners(const std::vector<log::Race>& one, const std::vector<log::Race>& other);

}  // namespace zeshim
