#include "cli/process/simulation.hpp"

#include <fmt/core.h>

#include <string_view>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/config_flags.hpp"
#include "policies/config/environment.hpp"
#include "policies/simulation.hpp"

namespace zeshim::cli {

std::vector<std::string> simulated_families() {
    std::vector<std::string> families;
    for (const std::string_view name : simulated_names) families.push_back(simulated_family(name));
    return families;
}

SimulatedDevice simulated_device(const std::string& name) {
    const std::string wanted = config::lowered(config::trimmed(name));
    for (const std::string_view device : simulated_names) {
        const std::string family = simulated_family(device);
        if (wanted == device || wanted == family) return {std::string(device), family};
    }
    throw CommandError(fmt::format("cannot simulate \"{}\": choose from {}", name,
                                   joined(simulated_families(), ", ")));
}

void simulate(const SimulatedDevice& device) {
    for (const std::string& variable : simulation_variables(device.family)) {
        const std::size_t equals = variable.find('=');
        set_variable(variable.substr(0, equals).c_str(), variable.substr(equals + 1));
    }
    // Driver 22.43 gives these two no PCI id of their own, and so no family for rules to match.
    if (device.family == "dg2") set_variable("ForceDeviceId", "56a0");
    if (device.family == "tgllp") set_variable("ForceDeviceId", "9a49");
    // OpenMP's runtime reads its tables back from the device, so the processor must do the copying.
    set_variable("ExperimentalCopyThroughLock", "1");
    set_variable("ExperimentalForceCopyThroughLock", "1");
    // OpenMP's runtime of 2025 copies in that way only on immediate lists.
    const char* const immediate_lists = "LIBOMPTARGET_LEVEL_ZERO_USE_IMMEDIATE_COMMAND_LIST";
    if (!environment::variable(immediate_lists)) set_variable(immediate_lists, "all");
}

}  // namespace zeshim::cli
