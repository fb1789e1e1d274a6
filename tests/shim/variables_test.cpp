// Kernels that reach program-scope variables, where a sibling can serve them.

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

const Setup& naming_variables() {
    static const Setup setup{.prepare = [](Script& script) {
        script.binaries_name_variables = true;
        script.kernels["apart"] = spills(64, 0);
    }};
    return setup;
}

Bytes partly_with_state(bool is_constant = false) {
    return build_spirv(
        {.kernels = {{"spilling"}, {"healthy"}, {.name = "apart", .avoids_variable = true}},
         .variable = "counter",
         .variable_is_constant = is_constant});
}

std::uint64_t take_address(App& app, ze_module_handle_t module) {
    void* address = nullptr;
    check(app.ze.module_global(module, "counter", nullptr, &address));
    return *static_cast<std::uint64_t*>(address);
}

}  // namespace

TEST_CASE("a sibling uses the original's variable, and the original stays in reserve") {
    Setup setup = naming_variables();
    setup.settings = untuned;
    const Run run = scenario(setup, [](App& app) {
        // The second finds the binary in the cache, and has a variable of its own.
        for (int i = 0; i < 2; ++i) {
            app.record.launches.clear();
            ze_module_handle_t module = app.build(partly_with_state());
            const std::uint64_t owner = take_address(app, module);
            ze_kernel_handle_t kernel = app.kernel(module, "spilling");
            for (const std::uint32_t items : {64, 1024, 64}) app.launch(kernel, items);
            app.launch(app.kernel(module, "healthy"));
            CHECK(app.ran() ==
                  Strings{"spilling/256", "spilling/128", "spilling/256", "healthy/128"});
            for (const Launch& launch : app.record.launches) CHECK(launch.variable_owner == owner);
        }
        CHECK(app.workers.compiles == 2);
    });
    CHECK(run.log.kernel("spilling").text("method") == "sibling");
    CHECK(run.log.kernel("spilling")["shared_variables"].dump() == R"(["counter"])");
}

TEST_CASE("a variable that cannot be made resident leaves the original, and a note") {
    const Run run = scenario(naming_variables(), [](App& app) {
        app.script.before_call = [](std::string_view call) {
            return call == "zeContextMakeMemoryResident" ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
                                                         : ZE_RESULT_SUCCESS;
        };
        CHECK(app.run_kernel(partly_with_state(), "spilling").registers == 128);
    });
    CHECK(run.notes("rebuild_unused").size() == 1);
}

TEST_CASE("a kernel that reaches no variable gets a sibling, beside one that cannot have one") {
    const Setup setup{.profile = GENERATE(Profile::old, Profile::current)};
    const Run run = scenario(setup, [&](App& app) {
        app.script.kernels["apart"] = spills(64, 0);
        ze_module_handle_t module = app.build(partly_with_state());
        take_address(app, module);
        app.launch(app.kernel(module, "spilling"));
        for (const std::uint32_t items : {64, 1024}) app.launch(app.kernel(module, "apart"), items);
        CHECK(app.ran() == Strings{"spilling/128", "apart/256", "apart/128"});
    });
    CHECK(run.log.kernel("apart").text("method") == "sibling");
    CHECK(run.log.verdict("spilling") == "skipped/shared_state");
}

TEST_CASE(
    "once the host has a constant's address, only kernels that reach it run their originals") {
    const Run run = scenario(naming_variables(), [](App& app) {
        ze_module_handle_t module = app.build(partly_with_state(true));
        const std::array kernels{app.kernel(module, "spilling"), app.kernel(module, "apart")};
        const auto launch_both = [&] {
            for (ze_kernel_handle_t kernel : kernels) app.launch(kernel);
        };
        launch_both();
        launch_both();
        app.record.launches.clear();
        take_address(app, module);
        launch_both();
        // This one's rebuild is in the cache.
        module = app.build(partly_with_state(true));
        take_address(app, module);
        app.launch(app.kernel(module, "spilling"));
        CHECK(app.ran() == Strings{"spilling/128", "apart/256", "spilling/128"});
    });
    CHECK(run.log.launches("spilling").sum("rebuilt_launches") == 2);
    CHECK(run.log.where("reason", "shared_state").size() == 1);
    CHECK(contains(run.notes("rebuild_unused").begin()->text("detail"), "counter"));
}

TEST_CASE(
    "all the variables of all siblings take one residency call, as they share an allocation") {
    scenario(naming_variables(), [](App& app) {
        app.script.kernels["second"] = spills(64, 0);
        ze_module_handle_t module = app.build(build_spirv(
            {.kernels = {{"spilling"}, {"second"}}, .variable = "v", .more_variables = 7}));
        for (const char* name : {"spilling", "second"}) app.launch(app.kernel(module, name));
        CHECK(app.ran() == Strings{"spilling/256", "second/256"});
        CHECK(app.record.calls["zeContextMakeMemoryResident"] == 1);
    });
}

}  // namespace zeshim::test
