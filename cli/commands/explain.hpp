#pragma once

#include "cli/commands/input.hpp"
#include "cli/commands/inspect.hpp"

namespace zeshim::cli {

struct ExplainOptions {
    std::string kernel;
    LogInput logs;  // its paths may name files to build instead of logs
    FileInput files;
    KernelFilter filter;
    bool listing = false;
    bool as_built = false;
    std::uint32_t top = 10;
    std::string format;
    std::string output;
};

int run_explain(const ExplainOptions& options);

}  // namespace zeshim::cli
