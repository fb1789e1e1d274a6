#include "engine/dumps.hpp"

#include <fmt/core.h>

#include "base/warning.hpp"
#include "formats/dump.hpp"

namespace zeshim::engine {

void dump_if_asked(const Module& module, const Settings& settings,
                   const std::vector<std::string>& rules, const ModuleSource& source,
                   const std::string& label) {
    if (!settings.dump.enabled || source.inputs.empty()) return;
    const DeviceInfo& device = module.device;
    try {
        const std::string& dir =
            settings.dump.dir.empty() ? module.host.dump_dir : settings.dump.dir;
        if (dir.empty()) throw std::runtime_error("set dump.dir or ZESHIM_LOG_DIR");
        const std::string path =
            write_dump(dir, label.empty() ? module.hash : fmt::format("{}-{}", module.hash, label),
                       {.source = source,
                        .module_hash = module.hash,
                        .device = device.family,
                        .device_name = device.name,
                        .driver_version = device.driver_version,
                        .device_id = device.pci_id,
                        .ip_version = device.ip_version,
                        .app = module.host.script.empty() ? module.host.app : module.host.script});
        module.note({.level = "info", .reason = "dumped", .detail = path, .rules = rules});
    } catch (const std::runtime_error& error) {
        if (!module.host.dump_has_failed.exchange(true))
            warn(fmt::format("no dump: {}", error.what()));
        module.note({.reason = "dump_failed", .detail = error.what(), .rules = rules});
    }
}

}  // namespace zeshim::engine
