#pragma once

#include <string>
#include <vector>

#include "cli/config_flags.hpp"

namespace zeshim::cli {

struct RunOptions {
    ConfigFlags config;
    std::string log_dir;
    std::string simulate;
    std::string driver;
    bool quiet = false;
    std::vector<std::string> application;
};

// Returns the application's exit code, or throws DeathBySignal.
int run_application(const RunOptions& options);

}  // namespace zeshim::cli
