#include "cli/process/simulation.hpp"

#include <fmt/core.h>

#include <array>
#include <string_view>

#include "cli/command.hpp"
#include "cli/config_flags.hpp"
#include "cli/output/terminal.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {

namespace {

constexpr std::array<std::string_view, 9> simulated_names{
    "tgllp", "dg2", "pvc", "mtl-h", "arl-h", "bmg", "lnl-m", "ptl-h", "nvl-p"};

std::string simulated_family(std::string_view name) {
    return std::string(name.substr(0, name.find('-')));
}

}  // namespace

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
    set_variable("NEOReadDebugKeys", "1");
    // Commands go to a capture file, and so nowhere. Other values would open a socket.
    set_variable("SetCommandStreamReceiver", "1");
    set_variable("AUBDumpCaptureFileName", "/dev/null");
    set_variable("UseAubStream", "0");
    set_variable("UseExternalAllocatorForSshAndDsh", "0");
    set_variable("UseBindlessMode", "0");
    set_variable("ProductFamilyOverride", device.name);
    // Driver 22.43 gives these two no PCI id of their own, and so no family for rules to match.
    if (device.family == "dg2") set_variable("ForceDeviceId", "56a0");
    if (device.family == "tgllp") set_variable("ForceDeviceId", "9a49");
    // Slices, subslices in each and EUs in each.
    set_variable("HardwareInfoOverride", device.family == "tgllp" ? "1x6x16" : "2x4x8");
    // DPC++'s second adapter, the default from Battlemage on, cannot allocate memory in this mode.
    if (!environment::variable("SYCL_UR_USE_LEVEL_ZERO_V2")) {
        set_variable("SYCL_UR_USE_LEVEL_ZERO_V2", "0");
    }
}

}  // namespace zeshim::cli
