#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The driver's no-GPU mode, in which the real compiler runs and no device is opened.
namespace zeshim {

// The driver's names for the devices that it can simulate. Each name begins with its family.
inline constexpr std::array<std::string_view, 9> simulated_names{
    "tgllp", "dg2", "pvc", "mtl-h", "arl-h", "bmg", "lnl-m", "ptl-h", "nvl-p"};

inline std::string simulated_family(std::string_view name) {
    return std::string(name.substr(0, name.find('-')));
}

// Returns the variables that turn the mode on, each NAME=VALUE.
std::vector<std::string> simulation_variables(const std::string& family);
// Returns the variables that pick one chip of the family. An argument of 0 is left to the driver.
std::vector<std::string> model_variables(std::uint32_t ip_version, std::uint32_t pci_id);
// Returns the variables that make the CPU copy to and from the device, which the mode itself skips.
std::vector<std::string> copying_variables();
// Returns whether any function above gives a variable of this name.
bool is_simulation_variable(std::string_view name);

}  // namespace zeshim
