#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policies/config/match.hpp"
#include "policies/config/options.hpp"

// From text to checked values. All functions throw ConfigError.
namespace zeshim::config {

struct Assignment {
    const Option* option = nullptr;
    Value value;
    std::string origin;  // "file:line"
};

// A rule, or with no conditions a file's plain keys.
struct Block {
    std::string origin;
    std::vector<Condition> conditions;
    std::vector<Assignment> assignments;
};

// The plain keys, then each rule. Relative paths in it start from the folder of `path`.
std::vector<Block> parse_file(std::string_view content, const std::string& path);

// "key=value", where a value that is not TOML is a string.
Assignment parse_assignment(std::string_view line);

}  // namespace zeshim::config
