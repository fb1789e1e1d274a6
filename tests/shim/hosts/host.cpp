// Runs the workload at the moment, or by the route, that its argument names.

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <span>
#include <string_view>
#include <thread>

#include "tests/shim/hosts/workload.hpp"

namespace {

void run_plugin_at(const char* path) {
    reinterpret_cast<void (*)()>(dlsym(dlopen(path, RTLD_NOW | RTLD_LOCAL), "run_plugin"))();
}

void run_in_plugin() { run_plugin_at(PLUGIN); }

// Each step is a verb and a file.
void run_steps(std::span<char*> steps) {
    using namespace zeshim::fake;
    for (; steps.size() >= 2; steps = steps.subspan(2)) {
        const std::string_view verb = steps[0];
        if (verb == "quit") std::_Exit(EXIT_SUCCESS);
        void* const library =
            dlopen(steps[1], RTLD_NOW | (verb == "global" ? RTLD_GLOBAL : RTLD_LOCAL));
        if (verb == "plugin") run_plugin_at(steps[1]);
        if (verb == "symbols") zeshim::test::run_workload(api_by_symbol(library));
        if (verb == "tables") zeshim::test::run_workload(api_by_table(library, 4));
    }
}

void run_and_unload() {
    void* const loader = dlopen("libze_loader.so.1", RTLD_NOW | RTLD_LOCAL);
    zeshim::test::run_workload(zeshim::fake::api_by_symbol(loader));
    dlclose(loader);
}

// A plugin's constructor holds the dynamic linker's lock and calls in, while the shim is busy with
// this thread's first look at the driver.
void load_plugin_during_discovery() {
    using namespace zeshim::fake;
    const Api ze = api_by_symbol(dlopen("libze_loader.so.1", RTLD_NOW | RTLD_LOCAL));
    Script& script = load_driver().script;
    std::uint32_t count = 1;
    ze_driver_handle_t driver = nullptr;
    check(ze.init(0));
    check(ze.driver_get(&count, &driver));

    std::jthread loading;
    std::atomic<bool> started = false;
    script.before_call = [&](std::string_view call) {
        if (call == "zeDriverGetProperties" && !started.exchange(true)) {
            loading = std::jthread([] { dlopen(PLUGIN, RTLD_NOW | RTLD_LOCAL); });
            std::this_thread::sleep_for(std::chrono::milliseconds(300));
        }
        return ZE_RESULT_SUCCESS;
    };
    check(ze.device_get(driver, &count, nullptr));
    loading.join();
    script.before_call = nullptr;
}

void run_in_plugin_on_small_stack() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 512 << 10);
    pthread_t thread{};
    const auto run = [](void*) -> void* { return run_in_plugin(), nullptr; };
    if (pthread_create(&thread, &attributes, run, nullptr) == 0) pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
}

// The threads share one module and one kernel, and also have their own.
void run_on_threads() {
    using namespace zeshim::fake;
    const Api ze = api_by_symbol(dlopen("libze_loader.so.1", RTLD_NOW | RTLD_LOCAL));
    load_driver().script.kernels["spilling"] = {{.spill = 4096}, {.registers = 256}};
    Client owner(ze);
    const zeshim::Bytes code = spirv_with({"spilling"});
    ze_module_handle_t module = owner.build(code);
    ze_kernel_handle_t kernel = owner.kernel(module, "spilling");
    const auto work = [&] {
        Client client(ze);
        check(ze.launch(client.list, kernel, &one_group, nullptr, 0, nullptr));
        client.launch(client.kernel(module, "spilling"));
        client.launch(client.kernel(client.build(code), "spilling"));
    };
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) thread = std::jthread(work);
}

struct RunsAtItsEnd {
    ~RunsAtItsEnd() {
        if (armed) run_in_plugin();
    }
    bool armed = false;
} static_object;

}  // namespace

int main(int argc, char** argv) {
    const std::string_view mode = argc > 1 ? argv[1] : "";
    // Handlers that are registered before the shim's first call run after the shim's own.
    if (mode == "atexit" && std::atexit(run_in_plugin) != 0) return EXIT_FAILURE;
    static_object.armed = mode == "static-destructor";
    if (mode == "reload") {
        run_and_unload();
        // Likely to take the addresses that the loader had.
        dlopen("libresolv.so.2", RTLD_NOW);
        run_and_unload();
    } else if (mode == "steps") {
        run_steps(std::span(argv, argc).subspan(2));
    } else if (mode == "small-stack") {
        run_in_plugin_on_small_stack();
    } else if (mode == "threads") {
        run_on_threads();
    } else if (mode == "discovery") {
        load_plugin_during_discovery();
    } else if (!mode.empty()) {
        run_in_plugin();
    }
}
