#include "shim/modules/toolchain.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/file.hpp"

namespace zeshim {
namespace {

// Level Zero has no query for the compiler's version, which moves apart from the driver's.
// The size and time of the libraries' files stand for it.
struct Libraries {
    std::uint64_t sum = 0;  // in any order
    bool driver = false;
    bool compiler = false;
};

int add_library(dl_phdr_info* object, std::size_t /*size*/, void* result) {
    const std::string_view path = object->dlpi_name;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    const bool driver = name.starts_with("libze_intel_gpu");
    const bool compiler = name.starts_with("libigc.");
    if (!driver && !compiler) return 0;

    struct stat status {};
    stat(object->dlpi_name, &status);
    auto& libraries = *static_cast<Libraries*>(result);
    libraries.sum += Hash().add(name).add(status.st_size).add(status.st_mtime).low();
    libraries.driver |= driver;
    libraries.compiler |= compiler;
    return 0;
}

Libraries loaded_libraries() {
    Libraries libraries;
    dl_iterate_phdr(add_library, &libraries);
    return libraries;
}

std::uint64_t libraries_hash() {
    const Libraries libraries = loaded_libraries();
    if (!libraries.driver || libraries.compiler) return libraries.sum;
    // With only native input so far, the driver may not have loaded its compiler yet.
    for (const char* name : {"libigc.so.2", "libigc.so.1"}) {
        const std::unique_ptr<void, int (*)(void*)> compiler(
            dlopen(name, RTLD_LAZY | RTLD_NODELETE), dlclose);
        if (compiler) break;
        dlerror();
    }
    return loaded_libraries().sum;
}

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

std::uint64_t variables_hash() {
    std::uint64_t sum = 0;  // in any order
    for (char** entry = environ; entry && *entry; ++entry) {
        const std::string_view variable = *entry;
        if (may_steer_compiler(variable.substr(0, variable.find('=')))) {
            sum += Hash().add(variable).low();
        }
    }
    return sum;
}

// The driver takes its debug keys from these files too, in the working directory.
Hash key_files_hash() {
    constexpr std::size_t max_bytes = 1 << 20;
    Hash hash;
    for (const char* name : {"igdrcl.config", "neo.config"}) {
        if (access(name, R_OK) == 0) hash.add(name).add(read_file(name, max_bytes));
    }
    return hash;
}

}  // namespace

Hash toolchain_hash(const DeviceInfo& device) {
    Hash hash;
    hash.add(ZESHIM_VERSION).add(device.driver_version).add(device.name);
    hash.add(device.pci_id).add(device.ip_version);
    hash.add(device.max_group_items).add(device.max_local_bytes);
    return hash.add(libraries_hash()).add(variables_hash()).add(key_files_hash());
}

}  // namespace zeshim
