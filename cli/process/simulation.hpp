#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Intel's driver without a GPU: the compiler runs and limits are real, but kernels do not execute.
namespace zeshim::cli {

struct SimulatedDevice {
    std::string name;    // as the driver spells it, such as "mtl-h"
    std::string family;  // as logs and rules spell it, such as "mtl"
    // Of one chip or card of the family. 0 takes the driver's usual one.
    std::uint32_t ip_version = 0;
    std::uint32_t pci_id = 0;

    bool operator==(const SimulatedDevice&) const = default;
};

std::vector<std::string> simulated_families();

// By either spelling, an IP version or a PCI id, in any letter case. Throws, with the choices, for
// any other.
SimulatedDevice simulated_device(const std::string& name);

// Puts the driver's settings in this process's environment.
void simulate(const SimulatedDevice& device);

}  // namespace zeshim::cli
