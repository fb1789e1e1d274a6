#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/log/records.hpp"

// What tuning learns about each kernel.
namespace zeshim::cli {

struct Policy {
    const char* name;
    bool large_grf = false;
    bool narrow_simd = false;
    bool private_to_slm = false;
    bool races = false;

    std::vector<std::string> assignments() const;  // each a line of TOML
};

// Simplest first.
inline constexpr std::array tuning_policies{
    Policy{"no rebuild"},
    Policy{"large GRF", true},
    Policy{"large GRF, narrow SIMD", true, true},
    Policy{"local memory", false, false, true},
    Policy{"large GRF, local memory", true, false, true},
    Policy{"large GRF, narrow SIMD, local memory", true, true, true},
};

// What one rule can address.
struct KernelKey {
    std::string name;
    std::string device;  // the family, or the name where that is unknown
    std::string module;  // only where several modules have a kernel of this name

    std::string match() const;  // the line of TOML that matches it alone
    auto operator<=>(const KernelKey&) const = default;
};

// One build of a kernel, and the simplest policy that gives it.
struct Contender {
    const Policy* policy = nullptr;
    std::string build;
    std::string spill;
    bool needs_group_size = false;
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

}  // namespace zeshim::cli
