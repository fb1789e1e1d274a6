#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

// The device has 512 threads and 1 GiB, so each handle of this kernel takes 32 MiB, or 3.1%.
Setup with_private_memory(int percent, std::uint32_t large_bytes = 65536) {
    return {.settings = fmt::format("rebuild.max_memory_percent={}", percent),
            .prepare = [large_bytes](Script& script) {
                script.kernels["spilling"] = {{.spill = 64, .private_bytes = 65536},
                                              {.registers = 256, .private_bytes = large_bytes}};
            }};
}

}  // namespace

TEST_CASE("the device memory that a rebuild adds is logged") {
    const Run run = scenario(with_private_memory(4), launch_spilling);
    CHECK(run.log.kernel("spilling").number("added_memory_bytes") == 32 << 20);
    CHECK(run.log.of_type("device").only().number("memory_bytes") == 1 << 30);
    CHECK(run.log.launches("spilling").sum("rebuilt_launches") == 1);
}

TEST_CASE("past the share, not even a worker takes the memory") {
    const Run run = scenario(with_private_memory(3), [](App& app) {
        launch_spilling(app);
        CHECK(app.workers.started == 0);
    });
    CHECK(run.log.verdict("spilling") == "skipped/device_memory");
}

TEST_CASE("a build that has grown past the share is not used") {
    const Run run = scenario(with_private_memory(4, 2 * 65536), launch_spilling);
    CHECK(run.log.verdict("spilling") == "kept/device_memory");
}

TEST_CASE("the share holds for all rebuilt handles together, as long as they live") {
    const Run run = scenario(with_private_memory(7), [](App& app) {
        ze_module_handle_t module = app.build(mixed_module());
        const auto launch_new = [&](std::uint32_t items = 64) {
            ze_kernel_handle_t kernel = app.kernel(module, "spilling");
            app.launch(kernel, items);
            return kernel;
        };
        launch_new(1024);  // which the rebuild cannot take, and so costs nothing
        ze_kernel_handle_t first = launch_new();
        launch_new();
        launch_new();
        app.destroy(first);
        launch_new();
        CHECK(app.ran() == Strings{"spilling/128", "spilling/256", "spilling/256", "spilling/128",
                                   "spilling/256"});
    });
    CHECK(contains(run.notes("rebuild_unused").only().text("detail"), "96 MiB"));
}

TEST_CASE("on pvc private memory is counted for twice the threads, as the driver allocates it") {
    Setup setup = with_private_memory(7);
    setup.prepare = [usual = setup.prepare](Script& script) {
        usual(script);
        script.ip_version = (12U << 22) | (60U << 14);
    };
    const Run run = scenario(setup, launch_spilling);
    CHECK(run.log.kernel("spilling").number("added_memory_bytes") == 64 << 20);
}

}  // namespace zeshim::test
