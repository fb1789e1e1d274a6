#pragma once

#include <string>
#include <vector>

#include "policies/config/config.hpp"

namespace zeshim::cli {

// --config, --set, --observe and --pressure.
struct ConfigFlags {
    std::string file;
    std::vector<std::string> assignments;
    bool observe = false;
    bool pressure = false;
};

// The environment's layers with the flags on top.
ConfigSources sources_for(const ConfigFlags& flags);

// Loads them, and puts them in the environment for the shim. Throws ConfigError.
Config apply(const ConfigFlags& flags);

// For this process and its children.
void set_variable(const char* name, const std::string& value);

}  // namespace zeshim::cli
