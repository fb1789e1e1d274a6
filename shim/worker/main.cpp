// A worker's process, which builds one module on the driver that its application has.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>

#include "base/file.hpp"
#include "engine/worker.hpp"
#include "formats/encoding.hpp"
#include "shim/driver/built_module.hpp"
#include "shim/driver/device_query.hpp"
#include "shim/driver/module_build.hpp"
#include "shim/worker/worker_setup.hpp"

namespace zeshim {
namespace {

// When the loader and the driver then ask for one by name, they get it. None is ever unloaded.
void* load_libraries(const WorkerSetup& setup) {
    void* loader = nullptr;
    for (const std::string& path : setup.libraries) {
        void* const handle = dlopen(path.c_str(), RTLD_LAZY);
        if (path == setup.loader) loader = handle;
    }
    if (!loader) throw std::runtime_error("it cannot load " + setup.loader);
    return loader;
}

struct FoundDevice {
    ze_driver_handle_t driver;
    ze_device_handle_t handle;
    DeviceInfo info;
};

FoundDevice find_model(const Api& api, const Hash& model) {
    for (ze_driver_handle_t driver : list_drivers(api)) {
        const std::string version = driver_version(api, driver);
        for (ze_device_handle_t device : list_devices(api, driver)) {
            DeviceInfo info = describe_device(api, device, version).info;
            if (model_of(info) == model) return {driver, device, std::move(info)};
        }
    }
    throw std::runtime_error("a second process finds no such device");
}

// Nothing is closed: the process is about to end, and a driver takes its time over that.
engine::JobResult build_on_driver(std::string_view encoded_setup, const ModuleSource& source) {
    static constinit Api api;
    FoundDevice device{};
    ze_context_handle_t context = nullptr;
    try {
        const auto setup = fields::decode<WorkerSetup>(encoded_setup);
        void* const loader = load_libraries(setup);
#define ZESHIM_BIND(name, ...) api.name.bind(dlsym(loader, #name));
        ZESHIM_FUNCTIONS(ZESHIM_BIND, ZESHIM_BIND)
#undef ZESHIM_BIND
        Function<decltype(zeInit)> init;
        Function<decltype(zeContextCreate)> create_context;
        init.bind(dlsym(loader, "zeInit"));
        create_context.bind(dlsym(loader, "zeContextCreate"));

        check(init(ZE_INIT_FLAG_GPU_ONLY), "zeInit");
        device = find_model(api, setup.device_model);
        const ze_context_desc_t descriptor{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
        check(create_context(device.driver, &descriptor, &context), "zeContextCreate");
    } catch (const std::runtime_error& error) {
        return {engine::Failure{{ReasonCode::no_worker, error.what()}}};
    }
    try {
        const Build made = build_module(api, context, device.handle, source, BuildLog::unwanted);
        check(made.result, "zeModuleCreate");
        Bytes binary = BuiltModule(api, device.info, made.module.get()).native_binary();
        // A binary is of no use unless the driver takes it as it is.
        load_binary(api, context, device.handle, binary, BuildLog::unwanted);
        return {.binary = std::move(binary)};
    } catch (const DriverError& error) {
        return {engine::Failure{{error.reason, error.what()}, error.code}};
    }
}

// When memory runs out, the kernel is to kill this process before any of the job's own.
void volunteer_to_be_killed() {
    try {
        File("/proc/self/oom_score_adj", O_WRONLY).write_all(as_bytes("1000"));
    } catch (const std::system_error&) {
        return;  // some containers do not allow it
    }
}

}  // namespace

extern "C" int zeshim_worker_main() {
    if (isatty(STDIN_FILENO) != 0) {
        std::fputs("libzeshim.so is for preloading; the command is zeshim\n", stderr);
        _exit(2);
    }
    prctl(PR_SET_NAME, "zeshim-worker");  // or ps would show the dynamic linker's name
    volunteer_to_be_killed();
    _exit(engine::serve(build_on_driver));
}

}  // namespace zeshim
