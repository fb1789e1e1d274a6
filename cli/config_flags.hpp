#pragma once

#include <string>
#include <vector>

#include "policies/config/config.hpp"

namespace zeshim::cli {

// The values of --config, --set, --observe and --pressure.
struct ConfigFlags {
    std::string file;
    std::vector<std::string> assignments;
    bool observe = false;
    bool pressure = false;
};

// Returns the environment's configuration layers, with the flags on top.
ConfigSources sources_for(const ConfigFlags& flags);

// Loads that configuration, and puts it in the environment for the shim. Throws ConfigError.
Config apply(const ConfigFlags& flags);

// Sets an environment variable for this process and its children.
void set_variable(const char* name, const std::string& value);

}  // namespace zeshim::cli
