#pragma once

#include "analysis/job.hpp"
#include "policies/choice/verdicts.hpp"

// What the races between a kernel's builds have shown.
namespace zeshim {

bool is_verdict_of_race(const log::Kernel& record);

// Keeps one race for each size class, the smallest launches first: the one that tells the most.
void add_race(std::vector<log::Race>& races, const log::Race& race);

// For each contender, its launches of the shape that took the most time.
std::vector<std::vector<double>> times_of_main_shape(const log::Race& race);

// Both are empty for no times.
std::string median_text(const std::vector<double>& times_ns);
std::string range_text(const std::vector<double>& times_ns);
// Such as "1.00 ms a launch (980.0 us - 1.03 ms over 12 launches)".
std::string spread_text(const std::vector<double>& times_ns);

// Such as "from 65,536 work-items". It is empty for launches that had no size class.
std::string size_text(const log::Race& race);

// "original won", and why, or why none did.
std::string race_text(const log::Race& race);

}  // namespace zeshim
