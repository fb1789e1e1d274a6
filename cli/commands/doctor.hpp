#pragma once

#include <string>

#include "cli/config_flags.hpp"

namespace zeshim::cli {

struct DoctorOptions {
    ConfigFlags config;
    std::string simulate;
    std::string driver;
    bool self_test = false;
    unsigned timeout_seconds = 60;
};

// Returns `exit_violation` if a check finds a problem.
int run_doctor(const DoctorOptions& options);

}  // namespace zeshim::cli
