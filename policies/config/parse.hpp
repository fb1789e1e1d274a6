#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policies/config/match.hpp"
#include "policies/config/options.hpp"

// Parses configuration text into checked values. All functions throw ConfigError.
namespace zeshim::config {

struct Assignment {
    const Option* option = nullptr;
    Value value;
    std::string origin;  // "file:line"
};

// A rule, or a file's plain keys if there are no conditions.
struct Block {
    std::string origin;
    std::vector<Condition> conditions;
    std::vector<Assignment> assignments;
};

// Returns the plain keys, then each rule. Relative paths start from the folder of `path`.
std::vector<Block> parse_file(std::string_view content, const std::string& path);

// Parses "key=value". A value that is not TOML is taken as a string.
Assignment parse_assignment(std::string_view line);

}  // namespace zeshim::config
