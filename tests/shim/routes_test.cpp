#include <dlfcn.h>

#include <algorithm>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

void launch_both(App& app) {
    ze_module_handle_t module = app.build(mixed_module());
    app.launch(app.kernel(module, "spilling"));
    app.launch(app.kernel(module, "healthy"));
    CHECK(app.ran() == Strings{"spilling/256", "healthy/128"});
    CHECK(app.compiles() == 3);
}

Setup any_route_and_loader() {
    return {.loader = GENERATE(Loader::system, Loader::current),
            .profile = GENERATE(Profile::old, Profile::current),
            .route = GENERATE(Route::link, Route::symbol, Route::table)};
}

}  // namespace

TEST_CASE("every route is caught once, also under the loader's layers") {
    Setup setup = any_route_and_loader();
    const std::string layer = GENERATE("NO_LAYER", "ZE_ENABLE_LOADER_INTERCEPT",
                                       "ZE_ENABLE_VALIDATION_LAYER", "ZE_ENABLE_TRACING_LAYER");
    setup.env = {{layer, "1"}, {"ZE_ENABLE_PARAMETER_VALIDATION", "1"}};
    CAPTURE(setup.loader, setup.profile, setup.route, layer);
    const Run run = scenario(setup, launch_both);
    CHECK(run.log.verdict("spilling") == "rebuilt/spills_less");
    CHECK(run.log.launches("spilling").sum("launches") == 1);
    CHECK(run.err.empty());
}

TEST_CASE("each of two drivers gets its own rebuild and its own log records") {
    Setup setup = any_route_and_loader();
    setup.drivers = 2;
    CAPTURE(setup.loader, setup.profile, setup.route);
    const Run run = scenario(setup, [](App& first) {
        App second(first.ze, first.loader, 1);
        launch_both(second);
        launch_both(first);
    });
    for (const char* version : {"1.3.30000", "1.3.30001"}) {
        CHECK(run.log.where("driver_version", version).kernel("spilling").flag("applied"));
    }
}

TEST_CASE("a kernel made by one route can be used by another") {
    scenario({.loader = Loader::current, .route = Route::table}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        check(api_by_symbol(app.loader).set_group_size(kernel, 1024, 1, 1));
        check(
            api_by_symbol(RTLD_DEFAULT).launch(app.list, kernel, &one_group, nullptr, 0, nullptr));
        CHECK(app.ran() == Strings{"spilling/128"});
    });
}

TEST_CASE("a table is not written past the version that the caller asked for") {
    scenario({.loader = GENERATE(Loader::system, Loader::current)}, [](App& app) {
        constexpr std::size_t slots_in_1_4 = 28;
        const auto get_table = reinterpret_cast<ze_result_t (*)(ze_api_version_t, Table*)>(
            dlsym(app.loader, "zeGetCommandListProcAddrTable"));
        Table table{};
        check(get_table(ZE_API_VERSION_1_4, &table));
        CHECK(std::count(table.begin() + slots_in_1_4, table.end(), nullptr) ==
              table.size() - slots_in_1_4);
    });
}

TEST_CASE("dlsym on a driver gives the driver's own function") {
    scenario({}, [](App&) {
        Dl_info where{};
        dladdr(dlsym(dlopen(ZESHIM_FAKE_DRIVER, RTLD_NOW), "zeGetKernelProcAddrTable"), &where);
        CHECK(std::string(where.dli_fname) == ZESHIM_FAKE_DRIVER);
    });
}

TEST_CASE("dlerror keeps its meaning") {
    scenario({}, [](App& app) {
        CHECK(dlsym(app.loader, "zeNoSuchFunction") == nullptr);
        CHECK(dlerror() != nullptr);
        CHECK(dlsym(dlopen("libm.so.6", RTLD_NOW), "zeModuleCreate") == nullptr);
        CHECK(dlerror() != nullptr);
        for (const char* name :
             {"zeModuleCreate", "zeCommandListAppendLaunchKernelWithArguments"}) {
            CHECK(dlsym(app.loader, name) != nullptr);
            CHECK(dlerror() == nullptr);
        }
        app.launch(app.mixed_kernel());
        CHECK(dlerror() == nullptr);
    });
}

TEST_CASE("ZESHIM_DISABLE turns everything off") {
    const Setup setup{.route = GENERATE(Route::link, Route::symbol, Route::table),
                      .env = {{"ZESHIM_DISABLE", "yes"}}};
    const Run run = scenario(setup, [](App& app) {
        CHECK(app.run_kernel(mixed_module(), "spilling").registers == 128);
        CHECK(app.record.calls["zeKernelGetProperties"] == 0);
    });
    CHECK(run.log.empty());
}

}  // namespace zeshim::test
