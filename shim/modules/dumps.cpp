#include "shim/modules/dumps.hpp"

#include <fmt/core.h>

#include "formats/dump.hpp"
#include "shim/runtime/runtime.hpp"
#include "shim/runtime/warning.hpp"

namespace zeshim {

void dump_if_asked(const ModuleState& module, const Settings& settings,
                   const std::vector<std::string>& rules, const ModuleSource& source,
                   const std::string& label) {
    if (!settings.dump.enabled || source.inputs.empty()) return;
    const DeviceInfo& device = module.device.info;
    try {
        const std::string& dir = settings.dump.dir.empty() ? runtime().dump_dir : settings.dump.dir;
        if (dir.empty()) throw std::runtime_error("set dump.dir or ZESHIM_LOG_DIR");
        const std::string path =
            write_dump(dir, label.empty() ? module.hash : fmt::format("{}-{}", module.hash, label),
                       {.source = source,
                        .module_hash = module.hash,
                        .device = device.family,
                        .device_name = device.name,
                        .driver_version = device.driver_version,
                        .device_id = device.pci_id});
        module.note({.level = "info", .reason = "dumped", .detail = path, .rules = rules});
    } catch (const std::runtime_error& error) {
        static constinit std::atomic<bool> warned = false;
        if (!warned.exchange(true)) warn(fmt::format("no dump: {}", error.what()));
        module.note(
            {.level = "warning", .reason = "dump_failed", .detail = error.what(), .rules = rules});
    }
}

}  // namespace zeshim
