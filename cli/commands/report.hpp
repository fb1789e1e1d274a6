#pragma once

#include "cli/commands/input.hpp"
#include "cli/output/report.hpp"

namespace zeshim::cli {

struct ReportOptions {
    LogInput input;
    ReportStyle style;
    bool list_runs = false;
};

int run_report(const ReportOptions& options);

}  // namespace zeshim::cli
