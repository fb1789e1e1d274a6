#pragma once

#include <string>

#include "cli/config_flags.hpp"

namespace zeshim::cli {

// `prepare` keeps its unpublished builds in the shared cache, in folders with this prefix.
inline constexpr std::string_view work_folder_prefix = "zeshim-work-";

struct CacheOptions {
    std::string action = "show";  // or "clear"
    std::string cache;            // a shared cache to act on, in place of the configured caches
    ConfigFlags config;
};

int run_cache(const CacheOptions& options);

}  // namespace zeshim::cli
