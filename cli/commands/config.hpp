#pragma once

#include <string>
#include <vector>

#include "cli/config_flags.hpp"

namespace zeshim::cli {

struct ConfigCheckOptions {
    std::vector<std::string> files;  // if empty, the layers in force are checked
};

struct ConfigShowOptions {
    ConfigFlags config;
};

struct ConfigExplainOptions {
    ConfigFlags config;
    std::string kernel;
    std::string app;
    std::string device;
    std::string driver;
    std::string module;
};

// Throws ConfigError for a replace.spirv that cannot be read. The shim would find out only when the
// module is built, perhaps hours into a job.
void require_replacements(const Config& config);

// Returns all layers merged into one equivalent file, whose comments give each setting's origin.
std::string config_as_toml(const Config& config);

int run_config_check(const ConfigCheckOptions& options);
int run_config_show(const ConfigShowOptions& options);
int run_config_explain(const ConfigExplainOptions& options);

}  // namespace zeshim::cli
