#pragma once

#include <string>

#include "analysis/selection.hpp"
#include "cli/commands/findings.hpp"

namespace zeshim::cli {

struct DiffOptions {
    std::string before = "previous";
    std::string after = "latest";
    FindingsRequest request;
    std::string format = "table";
    bool wide = false;
};

int run_diff(const DiffOptions& options);

}  // namespace zeshim::cli
