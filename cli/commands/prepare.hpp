#pragma once

#include <string>
#include <vector>

#include "cli/commands/inspect.hpp"

namespace zeshim::cli {

struct PrepareOptions {
    FileInput input;
    // If no device is named, the input's own devices are used, or else the machine's first GPU.
    std::vector<std::string> devices;
    std::vector<std::string> kernels;
    std::string app;
    std::string cache;       // a shared cache; empty means the user's own cache
    std::string shard;       // "I/N"
    std::uint32_t jobs = 0;  // 0 means all cores
};

int run_prepare(const PrepareOptions& options);

}  // namespace zeshim::cli
