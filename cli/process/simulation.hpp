#pragma once

#include <string>
#include <vector>

// Intel's driver without a GPU: the compiler runs and limits are real, but kernels do not execute.
namespace zeshim::cli {

struct SimulatedDevice {
    std::string name;    // as the driver spells it, such as "mtl-h"
    std::string family;  // as logs and rules spell it, such as "mtl"
};

std::vector<std::string> simulated_families();

// By either spelling, in any letter case. Throws, with the choices, for any other.
SimulatedDevice simulated_device(const std::string& name);

// Puts the driver's settings in this process's environment.
void simulate(const SimulatedDevice& device);

}  // namespace zeshim::cli
