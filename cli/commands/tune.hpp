#pragma once

#include <string>
#include <vector>

#include "cli/config_flags.hpp"

namespace zeshim::cli {

struct TuneOptions {
    ConfigFlags config;
    unsigned repeats = 7;
    double min_gain_percent = 2;
    std::string output = "zeshim-tuned.toml";
    std::string log_dir;
    std::vector<std::string> application;
};

// Returns `exit_violation` if kernels spill and no build won.
int run_tune(const TuneOptions& options);

}  // namespace zeshim::cli
