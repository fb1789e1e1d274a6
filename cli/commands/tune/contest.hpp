#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/log/records.hpp"
#include "policies/choice/rank_test.hpp"

// What tuning learns about each kernel, and which of its builds has won.
namespace zeshim::cli {

// What one rule can address.
struct KernelKey {
    std::string name;
    std::string device;  // the family, or the name where that is unknown
    std::string module;  // only where several modules have a kernel of this name

    std::string match() const;  // the line of TOML that matches it alone
    auto operator<=>(const KernelKey&) const = default;
};

// One build of a kernel.
struct Contender {
    std::string build;  // the label of its recipe
    std::string spill;
    std::vector<double> times_ns;  // each run's mean; or from a race, each launch of the main shape
};

struct TunedKernel {
    std::vector<Contender> contenders;  // simplest first; the first is the application's own build
    std::vector<log::GroupCount> groups;
    std::uint32_t max_group_size = 0;  // the largest seen, or the configuration's if that is more
    double total_time_ns = 0;          // in the first run
    std::vector<log::RaceTime> race_times;  // which decide, if there are any

    bool was_raced() const { return !race_times.empty(); }
};

using TunedKernels = std::map<KernelKey, TunedKernel>;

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
