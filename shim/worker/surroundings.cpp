#include "shim/worker/surroundings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <system_error>

#include "base/file.hpp"
#include "base/made_once.hpp"
#include "base/text.hpp"
#include "policies/config/spelling.hpp"
#include "policies/simulation.hpp"

namespace zeshim {
namespace {

constinit std::atomic<Surroundings*> at_driver_start = nullptr;
constinit std::atomic<Surroundings*> at_compiler_start = nullptr;

using Variables = std::vector<std::string>;

std::string_view name_of(std::string_view variable) {
    return variable.substr(0, variable.find('='));
}

std::string value_of(const Variables& variables, std::string_view name) {
    const auto found = std::ranges::find(variables, name, name_of);
    return found == variables.end() || found->size() == name.size()
               ? ""
               : found->substr(name.size() + 1);
}

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

std::string_view without_driver_prefix(std::string_view name) {
    for (const std::string_view prefix : {"NEO_", "L0_"}) {
        if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
    }
    return name;
}

// The driver's debug keys are in CamelCase, bare or after a prefix.
bool is_debug_key(std::string_view name) {
    name = without_driver_prefix(name);
    return !name.empty() && name.front() >= 'A' && name.front() <= 'Z' &&
           name.find('_') == name.npos &&
           name.find_first_of("abcdefghijklmnopqrstuvwxyz") != name.npos;
}

bool reads_debug_keys(const Variables& variables) {
    return value_of(variables, "NEOReadDebugKeys") == "1";
}

bool is_simulation_key(std::string_view name) {
    return is_simulation_variable(without_driver_prefix(name));
}

bool may_steer_compiler(std::string_view name, bool debug_keys_count) {
    const bool only_reports = name.find("Print") != name.npos || name.find("Dump") != name.npos;
    if (only_reports || is_simulation_key(name) || name.starts_with("NEO_CACHE_")) return false;
    return is_debug_key(name) ? debug_keys_count
                              : starts_with_any(name, {"IGC_", "NEO_", "ONEAPI_PVC_"});
}

// These put a profiler, a debugger or another layer into a process.
bool attaches_a_tool(std::string_view name) {
    return starts_with_any(
        name, {"LD_PRELOAD", "LD_AUDIT", "ZET_", "ZES_ENABLE_", "ZEL_ENABLE_", "ZE_ENABLE_TRACING_",
               "ZE_ENABLE_VALIDATION_", "ZE_ENABLE_LOADER_DEBUG_", "INTEL_LIBITTNOTIFY",
               "INTEL_JIT_PROFILER", "UNITRACE_", "PTI_", "XPTI_", "GTPIN_"});
}

// The driver lists the devices that a mask leaves in their own order, whatever the mask's is.
std::string mask_of_one(const std::string& mask, std::size_t root_index) {
    if (mask.empty()) return std::to_string(root_index);
    std::map<unsigned long, std::string> by_root;
    for (const std::string_view entry : split(mask, ",")) {
        std::string& entries = by_root[std::strtoul(std::string(entry).c_str(), nullptr, 10)];
        entries.append(entries.empty() ? "" : ",").append(entry);
    }
    return root_index < by_root.size()
               ? std::next(by_root.begin(), static_cast<long>(root_index))->second
               : mask;
}

std::unique_ptr<Surroundings> look_around() {
    auto now = std::make_unique<Surroundings>();
    for (char** entry = environ; entry && *entry; ++entry) now->environment.emplace_back(*entry);
    try {
        now->directory = absolute_path(".");
    } catch (const std::system_error&) {
        now->directory.clear();
    }
    return now;
}

}  // namespace

std::vector<std::string> Surroundings::compiler_variables() const {
    std::vector<std::string> variables = environment;
    std::erase_if(variables, [&](std::string_view variable) {
        return !may_steer_compiler(name_of(variable), reads_debug_keys(environment));
    });
    std::ranges::sort(variables);
    // The driver takes its debug keys from these files too, as lines of "NAME = VALUE".
    for (const char* name : {"igdrcl.config", "neo.config"}) {
        constexpr std::size_t max_bytes = 1 << 20;
        const std::string path = directory + '/' + name;
        if (access(path.c_str(), R_OK) != 0) continue;
        const Bytes content = read_file(path, max_bytes);
        std::ranges::move(config::lines_of(as_text(content)), std::back_inserter(variables));
    }
    return variables;
}

std::vector<std::string> Surroundings::for_worker(const engine::Job& job, const DeviceInfo& device,
                                                  std::optional<std::size_t> root_index) const {
    constexpr std::string_view mask = "ZE_AFFINITY_MASK";
    // The library is to do nothing there, and the driver's cache is the application's.
    Variables own{"ZESHIM_DISABLE=1", "NEO_CACHE_PERSISTENT=0", "l0_cache_dir=/dev/null"};
    const bool has_no_gpu = job.site == engine::Site::no_gpu;
    if (has_no_gpu) {
        if (job.is_bindless) own.emplace_back("UseBindlessMode=1");
        std::ranges::move(model_variables(device.ip_version, device.pci_id),
                          std::back_inserter(own));
        std::ranges::move(simulation_variables(device.family), std::back_inserter(own));
    } else if (root_index) {
        own.push_back(
            fmt::format("{}={}", mask, mask_of_one(value_of(environment, mask), *root_index)));
    }
    // The no-GPU mode would wake the debug keys that the application's driver ignores.
    const bool hides_debug_keys = has_no_gpu && !reads_debug_keys(environment);
    Variables variables;
    for (const std::string& variable : own) {
        if (std::ranges::count(variables, name_of(variable), name_of) == 0)
            variables.push_back(variable);
    }
    std::ranges::copy_if(environment, std::back_inserter(variables), [&](const std::string& each) {
        const std::string_view name = name_of(each);
        return std::ranges::count(own, name, name_of) == 0 && !attaches_a_tool(name) &&
               !(has_no_gpu && (name == mask || is_simulation_key(name))) &&
               !(hides_debug_keys && is_debug_key(name));
    });
    return variables;
}

void note_driver_start() { made_once(at_driver_start, look_around); }

void note_compiler_start() { made_once(at_compiler_start, look_around); }

Surroundings build_surroundings() {
    const auto is_compilers = [](const std::string& variable) {
        return variable.starts_with("IGC_");
    };
    const Surroundings& later = made_once(at_compiler_start, look_around);
    Surroundings merged = at_driver_start ? *at_driver_start : later;
    std::erase_if(merged.environment, is_compilers);
    std::ranges::copy_if(later.environment, std::back_inserter(merged.environment), is_compilers);
    return merged;
}

}  // namespace zeshim
