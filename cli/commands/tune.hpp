#pragma once

#include <string>
#include <vector>

#include "cli/config_flags.hpp"

namespace zeshim::cli {

// With fewer runs of each policy, the rank test shows no gain even if one policy wins them all.
inline constexpr unsigned min_repeats = 5;
inline constexpr unsigned max_repeats = 50;

struct TuneOptions {
    ConfigFlags config;
    unsigned repeats = 7;
    double min_gain_percent = 2;
    std::string output = "zeshim-tuned.toml";
    std::string log_dir;
    std::vector<std::string> application;
};

// Returns `exit_violation` if kernels spill and no rule was written, because no build won or
// because the application fails with the winners.
int run_tune(const TuneOptions& options);

}  // namespace zeshim::cli
