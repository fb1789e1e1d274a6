#pragma once

#include <string>

#include "cli/config_flags.hpp"

namespace zeshim::cli {

// `prepare` keeps the builds that it has not yet published in such folders of a shared cache.
inline constexpr std::string_view work_folder_prefix = "zeshim-work-";

struct CacheOptions {
    std::string action = "show";  // or "clear"
    std::string cache;            // a shared one, in place of those in force
    ConfigFlags config;
};

int run_cache(const CacheOptions& options);

}  // namespace zeshim::cli
