#include "policies/simulation.hpp"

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

}  // namespace zeshim
