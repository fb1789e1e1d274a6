#include "shim/worker/surroundings.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "base/file.hpp"
#include "base/made_once.hpp"
#include "policies/config/spelling.hpp"

namespace zeshim {
namespace {

constinit std::atomic<Surroundings*> at_driver_start = nullptr;
constinit std::atomic<Surroundings*> at_compiler_start = nullptr;

// The driver's debug keys are in CamelCase, bare or after a prefix.
bool may_steer_compiler(std::string_view name) {
    constexpr std::array<std::string_view, 4> prefixes{"IGC_", "NEO_", "ONEAPI_PVC_",
                                                       "ZET_ENABLE_PROGRAM_"};
    const auto begins = [&](std::string_view prefix) { return name.starts_with(prefix); };
    if (name.starts_with("NEO_CACHE_")) return false;  // often a new folder for each job
    if (std::ranges::any_of(prefixes, begins)) return true;
    return !name.empty() && name.front() >= 'A' && name.front() <= 'Z' &&
           name.find('_') == name.npos &&
           name.find_first_of("abcdefghijklmnopqrstuvwxyz") != name.npos;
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
    std::erase_if(variables, [](std::string_view variable) {
        return !may_steer_compiler(variable.substr(0, variable.find('=')));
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
