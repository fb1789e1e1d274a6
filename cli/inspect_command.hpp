#pragma once

#include <string>
#include <vector>

#include "cli/config_flags.hpp"
#include "cli/output/report.hpp"

namespace zeshim::cli {

struct InspectOptions {
    std::string file;
    std::vector<std::string> devices;  // none: a dump's own, or else the machine's first GPU
    std::string build_options;
    std::string app;
    ConfigFlags config;
    ReportStyle style;
};

int run_inspect(const InspectOptions& options);

}  // namespace zeshim::cli
