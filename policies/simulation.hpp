#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

// The driver's no-GPU mode, in which the real compiler runs and no device is opened.
namespace zeshim {

// The driver's names for the devices that it can stand in for. Each begins with its family.
inline constexpr std::array<std::string_view, 9> simulated_names{
    "tgllp", "dg2", "pvc", "mtl-h", "arl-h", "bmg", "lnl-m", "ptl-h", "nvl-p"};

inline std::string simulated_family(std::string_view name) {
    return std::string(name.substr(0, name.find('-')));
}

// Returns the variables that turn the mode on, each NAME=VALUE.
std::vector<std::string> simulation_variables(const std::string& family);

}  // namespace zeshim
