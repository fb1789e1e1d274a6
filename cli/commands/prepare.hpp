#pragma once

#include <string>
#include <vector>

#include "cli/commands/inspect.hpp"

namespace zeshim::cli {

struct PrepareOptions {
    FileInput input;
    std::vector<std::string> devices;  // none: the input's own, or else the machine's first GPU
    std::vector<std::string> kernels;
    std::string app;
    std::string cache;       // a shared one; empty is the user's own
    std::string shard;       // "I/N"
    std::uint32_t jobs = 0;  // 0 is all cores
};

int run_prepare(const PrepareOptions& options);

}  // namespace zeshim::cli
