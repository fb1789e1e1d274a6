// zeshim-worker: builds one candidate for libzeshim.so, on the driver that its application has.
#include <dlfcn.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/loaded_libraries.hpp"
#include "engine/worker.hpp"
#include "formats/fields.hpp"
#include "shim/driver/backend.hpp"
#include "shim/driver/device_query.hpp"
#include "shim/worker/worker_setup.hpp"

namespace zeshim {
namespace {

// When the loader and the driver then ask for one by name, they get it. None is ever unloaded.
void* load_libraries(const WorkerSetup& setup) {
    void* loader = nullptr;
    for (const WorkerSetup::Library& library : setup.libraries) {
        void* const handle = dlopen(library.path.c_str(), RTLD_LAZY);
        if (!handle && library.fingerprint) throw std::runtime_error(dlerror());
        if (library.path == setup.loader) loader = handle;
    }
    const std::vector<LoadedLibrary> loaded = loaded_libraries();
    for (const WorkerSetup::Library& library : setup.libraries) {
        if (library.fingerprint &&
            std::ranges::count(loaded, *library.fingerprint, &LoadedLibrary::fingerprint) == 0) {
            throw std::runtime_error(library.path + " is no longer what the application loaded");
        }
    }
    return loader;
}

struct FoundDevice {
    ze_driver_handle_t driver;
    ze_device_handle_t handle;
    DeviceInfo info;
};

// The application's own if its UUID is found, so as to take no memory on another rank's GPU.
FoundDevice find_device(const Api& api, const WorkerSetup& setup) {
    std::optional<FoundDevice> alike;
    for (ze_driver_handle_t driver : list_drivers(api)) {
        const std::string version = driver_version(api, driver);
        for (ze_device_handle_t device : list_devices(api, driver)) {
            const DeviceFacts facts = describe_device(api, device, version);
            if (model_of(facts.info) != setup.device_model) continue;
            if (facts.uuid == setup.device_uuid) return {driver, device, facts.info};
            if (!alike) alike = {driver, device, facts.info};
        }
    }
    if (!alike) throw std::runtime_error("a second process finds no such device");
    return *alike;
}

std::unique_ptr<engine::Backend> open_backend(std::string_view encoded) {
    const auto setup = fields::decode<WorkerSetup>(encoded);
    void* const loader = load_libraries(setup);
    static constinit Api api;
#define ZESHIM_BIND(name, ...) api.name.bind(dlsym(loader, #name));
    ZESHIM_FUNCTIONS(ZESHIM_BIND, ZESHIM_BIND)
    Function<decltype(zeInit)> init;
    Function<decltype(zeContextCreate)> create_context;
    init.bind(dlsym(loader, "zeInit"));
    create_context.bind(dlsym(loader, "zeContextCreate"));

    check(init(ZE_INIT_FLAG_GPU_ONLY), "zeInit");
    const FoundDevice device = find_device(api, setup);
    const ze_context_desc_t descriptor{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_context_handle_t context = nullptr;
    check(create_context(device.driver, &descriptor, &context), "zeContextCreate");
    return std::make_unique<LevelZeroBackend>(api, context, device.handle, device.info);
}

}  // namespace
}  // namespace zeshim

int main() {
    if (isatty(STDIN_FILENO) != 0) {
        std::fputs("libzeshim.so starts this program; the command is zeshim\n", stderr);
        return 2;
    }
    prctl(PR_SET_NAME, "zeshim-worker");  // or ps would show the dynamic linker's name
    _exit(zeshim::engine::serve(zeshim::open_backend));
}
