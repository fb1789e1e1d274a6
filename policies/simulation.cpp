#include "policies/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policies/device.hpp"

namespace zeshim {

std::vector<std::string> simulation_variables(const std::string& family) {
    const auto* const name = std::ranges::find(simulated_names, family, simulated_family);
    return {
        "NEOReadDebugKeys=1",
        // Commands go to a capture file, and so nowhere. Other values would open a socket.
        "SetCommandStreamReceiver=1", "AUBDumpCaptureFileName=/dev/null", "UseAubStream=0",
        "UseExternalAllocatorForSshAndDsh=0", "UseBindlessMode=0",
        "ProductFamilyOverride=" + (name == simulated_names.end() ? family : std::string(*name)),
        // Slices, subslices in each and EUs in each.
        is_xe_lp(family) ? "HardwareInfoOverride=1x6x16" : "HardwareInfoOverride=2x4x8"};
}

std::vector<std::string> model_variables(std::uint32_t ip_version, std::uint32_t pci_id) {
    std::vector<std::string> variables;
    if (pci_id != 0) variables.push_back(fmt::format("ForceDeviceId={:x}", pci_id));
    if (ip_version != 0) variables.push_back(fmt::format("OverrideHwIpVersion={}", ip_version));
    return variables;
}

std::vector<std::string> copying_variables() {
    return {"ExperimentalCopyThroughLock=1", "ExperimentalForceCopyThroughLock=1"};
}

bool is_simulation_variable(std::string_view name) {
    for (const auto& variables :
         {simulation_variables({}), model_variables(1, 1), copying_variables()}) {
        for (const std::string_view variable : variables) {
            if (variable.substr(0, variable.find('=')) == name) return true;
        }
    }
    return false;
}

}  // namespace zeshim
