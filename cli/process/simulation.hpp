#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Intel's driver without a GPU: the compiler runs and limits are real, but kernels do not execute.
namespace zeshim::cli {

struct SimulatedDevice {
    std::string name;    // as the driver spells it, such as "mtl-h"
    std::string family;  // as logs and rules spell it, such as "mtl"
    // These pick one chip or card of the family. With 0, the driver picks its usual model.
    std::uint32_t ip_version = 0;
    std::uint32_t pci_id = 0;

    bool operator==(const SimulatedDevice&) const = default;
};

std::vector<std::string> simulated_families();

// Finds a device by its name, family, IP version or PCI id, in any letter case. For an unknown
// device, throws an error that lists the choices.
SimulatedDevice simulated_device(const std::string& name);

// Puts the driver's settings in this process's environment.
void simulate(const SimulatedDevice& device);

}  // namespace zeshim::cli
