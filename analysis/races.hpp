#pragma once

#include "analysis/job.hpp"

// What the races between a kernel's builds have shown.
namespace zeshim {

// Whether it came to a verdict, if only that no build is faster.
bool is_complete(const log::Race& race);

bool is_verdict_of_race(const log::Kernel& record);

// Keeps only a few.
void add_race(KernelRow& row, const log::Race& race);

// For each contender, its launches of the shape that took the most time.
std::vector<std::vector<double>> times_of_main_shape(const log::Race& race);

// Both are empty for no times.
std::string median_text(const std::vector<double>& times_ns);
std::string range_text(const std::vector<double>& times_ns);
// Such as "1.00 ms a launch (980.0 us - 1.03 ms over 12 launches)". `unit` is what gave each time.
std::string spread_text(const std::vector<double>& times_ns, std::string_view unit);

// "original won", and why, or why none did.
std::string race_text(const log::Race& race);

}  // namespace zeshim
