#include "cli/commands/inspect/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/names.hpp"
#include "cli/command.hpp"
#include "formats/spirv/linkage.hpp"
#include "policies/build_options.hpp"

namespace zeshim::cli {
namespace {

using Modules = std::vector<const InputModule*>;

bool is_plain_spirv(const InputModule& module) {
    return !module.source.native && !module.source.opencl_c && module.source.inputs.size() == 1;
}

class Linker {
public:
    explicit Linker(const std::vector<InputModule>& modules) {
        for (const InputModule& module : modules) {
            if (!is_plain_spirv(module) || modules.size() == 1) continue;
            spirv::Linkage linkage = spirv::linkage_of(spirv::Module(module.source.inputs[0].code));
            for (const std::string& name : linkage.exported) exporters_.emplace(name, &module);
            linkage.imported_functions.merge(linkage.imported_variables);
            imports_[&module] = std::move(linkage.imported_functions);
        }
    }

    // And those that they need in turn.
    Modules libraries_for(const InputModule& module) {
        Modules all{&module};
        for (std::size_t i = 0; i < all.size(); ++i) {
            for (const std::string& name : imports_[all[i]]) {
                const auto found = exporters_.find(name);
                if (found != exporters_.end() && std::ranges::count(all, found->second) == 0)
                    all.push_back(found->second);
            }
        }
        return {all.begin() + 1, all.end()};
    }

private:
    std::map<std::string, const InputModule*> exporters_;
    std::map<const InputModule*, std::set<std::string>> imports_;
};

bool is_for(const InputModule& module, const std::string& family) {
    return std::ranges::count(module.families, family) != 0;
}

// Of a program's images the runtime takes those built for the device, or else the SPIR-V. With
// neither, the driver compiles the SPIR-V that a native binary may carry.
Modules images_for(const Modules& of_file, const std::string& family) {
    const auto those = [&](auto is_wanted) {
        Modules found;
        std::ranges::copy_if(of_file, std::back_inserter(found), is_wanted);
        return found;
    };
    Modules chosen = those([&](const InputModule* each) { return is_for(*each, family); });
    if (chosen.empty())
        chosen = those([](const InputModule* each) { return each->families.empty(); });
    return chosen.empty() ? of_file : chosen;
}

// None is the machine's GPU.
using Target = std::optional<SimulatedDevice>;

std::vector<Target> own_devices(const Modules& of_file) {
    const std::vector<std::string> simulated = simulated_families();
    std::vector<Target> devices;
    for (const InputModule* module : of_file) {
        for (const std::string& family : module->families) {
            const bool is_known = std::ranges::count(simulated, family) != 0;
            if (!is_known && module->is_dump)
                throw CommandError(
                    fmt::format("this dump needs --device: {} cannot be simulated", family));
            if (!is_known) continue;
            SimulatedDevice device = simulated_device(family);
            device.ip_version = module->ip_version;
            device.pci_id = module->pci_id;
            devices.emplace_back(std::move(device));
        }
    }
    if (devices.empty()) devices.emplace_back();
    return devices;
}

DevicePlan& plan_for(const Target& device, std::vector<DevicePlan>& plans) {
    const auto found = std::ranges::find(plans, device, &DevicePlan::device);
    return found != plans.end() ? *found : plans.emplace_back(DevicePlan{device});
}

bool is_wanted(const InputModule& module, const std::vector<std::string>& globs) {
    return module.source.opencl_c ||
           std::ranges::any_of(module.kernels, [&](const std::string& name) {
               return globs.empty() || may_be_named(name, globs);
           });
}

}  // namespace

ModuleSource PlannedBuild::source(const std::string& family, const std::string& options) const {
    ModuleSource whole = module->source;
    if (whole.native) return whole;
    for (const std::string& more : {offline::runtime_options(module->image, family), options}) {
        if (!more.empty()) build_options::add(whole, more);
    }
    if (libraries.empty() && module->runtime_libraries.empty()) return whole;
    for (const Bytes& library : module->runtime_libraries)
        whole.inputs.push_back({library, whole.flags});
    for (const InputModule* library : libraries)
        whole.inputs.push_back(library->source.inputs.at(0));
    whole.program = true;
    whole.inputs.front().flags += std::exchange(whole.flags, "");
    return whole;
}

std::vector<DevicePlan> plan_builds(const std::vector<InputModule>& modules,
                                    const std::vector<std::string>& devices,
                                    const std::vector<std::string>& kernels) {
    std::map<std::string, Modules> by_file;
    for (const InputModule& module : modules) {
        if (is_wanted(module, kernels)) by_file[module.file].push_back(&module);
    }
    std::vector<Target> named;
    for (const std::string& name : devices) named.emplace_back(simulated_device(name));
    Linker linker(modules);
    std::vector<DevicePlan> plans;
    for (const auto& [file, of_file] : by_file) {
        std::vector<Target> done;
        for (const Target& device : named.empty() ? own_devices(of_file) : named) {
            if (std::ranges::count(done, device) != 0) continue;
            done.push_back(device);
            DevicePlan& plan = plan_for(device, plans);
            const std::string family = device ? device->family : "";
            const Modules images = images_for(of_file, family);
            for (std::size_t i = 0; i < images.size(); ++i) {
                plan.builds.push_back(
                    {images.size() > 1 ? fmt::format("{}, image {}", file, i + 1) : file, images[i],
                     linker.libraries_for(*images[i])});
            }
        }
    }
    return plans;
}

bool PlannedBuild::covers(std::size_t kernel, std::size_t kernels) const {
    const double place = (static_cast<double>(kernel) + 0.5) / static_cast<double>(kernels);
    return from <= place && place < to;
}

// Two neighbouring shards compute their border alike, so no kernel is left out or built twice.
void narrow_to_shard(std::vector<DevicePlan>& plans, const Shard& shard) {
    const auto size_of = [](const PlannedBuild& build) {
        return static_cast<double>(build.module->source.inputs.at(0).code.size() + 1);
    };
    double total = 0;
    for (const DevicePlan& plan : plans) {
        for (const PlannedBuild& build : plan.builds) total += size_of(build);
    }
    double start = 0;
    for (DevicePlan& plan : plans) {
        for (PlannedBuild& build : plan.builds) {
            const auto border = [&](std::uint32_t index) {
                return (total * index / shard.count - start) / size_of(build);
            };
            build.from = border(shard.index);
            build.to = border(shard.index + 1);
            start += size_of(build);
        }
        std::erase_if(plan.builds,
                      [](const PlannedBuild& build) { return build.to <= 0 || build.from >= 1; });
    }
}

}  // namespace zeshim::cli
