// The fake driver is the other tests' oracle, so it must notice what they rely on it to notice.

#include <dlfcn.h>

#include <utility>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {

TEST_CASE("the loader takes the fake drivers and no other") {
    const Setup setup{.loader = GENERATE(Loader::system, Loader::current),
                      .profile = GENERATE(Profile::old, Profile::current),
                      .drivers = GENERATE(1, 2),
                      .bare = true};
    scenario(setup, [&](App& app) {
        std::uint32_t count = 0;
        check(app.ze.driver_get(&count, nullptr));
        CHECK(count == static_cast<std::uint32_t>(setup.drivers));
        CHECK(dlopen("libze_intel_gpu.so.1", RTLD_NOW | RTLD_NOLOAD) == nullptr);
        CHECK(app.run_kernel(mixed_module(), "spilling").spill == 4096);
    });
}

TEST_CASE("the fake driver loads its own binaries") {
    scenario({.bare = true}, [](App& app) {
        const Bytes binary =
            app.native_binary(app.build(mixed_module(), "-cl-intel-256-GRF-per-thread"));
        CHECK(app.run_kernel(binary, "spilling").registers == 256);
        CHECK(app.compiles() == 1);
    });
}

TEST_CASE("the fake driver reports what a real one leaves undefined") {
    scenario({.profile = Profile::old, .bare = true}, [](App& app) {
        ze_module_handle_t module = app.build(mixed_module(), "-ze-opt-large-register-file");
        ze_kernel_handle_t kernel = app.kernel(module, "spilling");
        app.launch(kernel, 1024);
        app.destroy(module);
        app.launch(kernel);
        app.destroy(kernel);
        CHECK(app.ze.set_group_size(kernel, 1, 1, 1) == ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
        CHECK(std::exchange(app.record.misuse, {}).size() == 3);
    });
}

}  // namespace zeshim::test
