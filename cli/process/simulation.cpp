#include "cli/process/simulation.hpp"

#include <fmt/core.h>

#include <string_view>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/config_flags.hpp"
#include "policies/config/environment.hpp"
#include "policies/device.hpp"
#include "policies/simulation.hpp"

namespace zeshim::cli {

std::vector<std::string> simulated_families() {
    std::vector<std::string> families;
    for (const std::string_view name : simulated_names) families.push_back(simulated_family(name));
    return families;
}

SimulatedDevice simulated_device(const std::string& name) {
    const std::string wanted = config::lowered(config::trimmed(name));
    const DeviceInfo model = device_of_model(wanted).value_or(DeviceInfo{});
    for (const std::string_view device : simulated_names) {
        const std::string family = simulated_family(device);
        if (wanted == device || wanted == family || model.family == family)
            return {std::string(device), family, model.ip_version, model.pci_id};
    }
    throw CommandError(fmt::format(
        "cannot simulate \"{}\": choose from {}, or give the IP version or PCI id of one", name,
        joined(simulated_families(), ", ")));
}

void simulate(const SimulatedDevice& device) {
    std::uint32_t pci_id = device.pci_id;
    // Driver 22.43 gives these two no PCI id of their own, and so no family for rules to match.
    if (pci_id == 0 && device.family == "dg2") pci_id = 0x56a0;
    if (pci_id == 0 && device.family == "tgllp") pci_id = 0x9a49;
    // The copying is for OpenMP's runtime, which reads its tables back from the device.
    for (const auto& variables :
         {simulation_variables(device.family), model_variables(device.ip_version, pci_id),
          copying_variables()}) {
        for (const std::string& variable : variables) {
            const std::string name = variable.substr(0, variable.find('='));
            // The driver is to address buffers as it does on a GPU, since that changes the code.
            if (name != "UseBindlessMode")
                set_variable(name.c_str(), variable.substr(name.size() + 1));
        }
    }
    // OpenMP's runtime of 2025 copies in that way only on immediate lists.
    const char* const immediate_lists = "LIBOMPTARGET_LEVEL_ZERO_USE_IMMEDIATE_COMMAND_LIST";
    if (!environment::variable(immediate_lists)) set_variable(immediate_lists, "all");
}

}  // namespace zeshim::cli
