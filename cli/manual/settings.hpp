#pragma once

#include <string>
#include <vector>

#include "cli/manual/syntax.hpp"

namespace zeshim::cli::manual {

// A configuration option, as the manual describes it.
struct Setting {
    std::string key;
    std::string description;
    std::string default_value;  // in TOML
    std::string values;         // the valid values, in words
    std::string scope;
    Argument value;  // what follows `--set KEY=`
};

using SettingList = std::vector<Setting>;

SettingList declared_settings();

}  // namespace zeshim::cli::manual
