#pragma once

#include <string>

namespace zeshim::cli {

struct CacheOptions {
    std::string action = "show";  // or "clear"
};

int run_cache(const CacheOptions& options);

}  // namespace zeshim::cli
