// The spans that the shim logs. tests/tools/trace_test.cpp has what the command makes of them.
#include <thread>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

Records spans(const Run& run, std::string_view kind) {
    return run.log.of_type("span").where("kind", kind);
}

std::uint64_t end_of(const Json& span) {
    return span.number("start_ns") + span.number("duration_ns");
}

}  // namespace

TEST_CASE("the timeline has builds and waits, and launches only on request") {
    const Run run = scenario({}, [](App& app) {
        app.workers.hold = true;
        ze_kernel_handle_t kernel = app.mixed_kernel();
        const std::jthread releaser([&] {
            std::this_thread::sleep_for(std::chrono::milliseconds(300));
            app.workers.hold = false;
        });
        app.launch(kernel);
        app.finish();
    });
    const Json kernel = run.log.kernel("spilling");
    const Json module = spans(run, "module").only();
    const Json candidate = spans(run, "candidate").where("build", "grf256").only();
    CHECK(module.text("subject") == kernel.text("module_hash"));
    CHECK(candidate.text("subject") == kernel.text("kernel_id"));
    CHECK(spans(run, "candidate").where("build", "control").size() == 1);
    CHECK(end_of(module) <= candidate.number("start_ns"));
    // On a loaded machine the launch may come too late to wait.
    for (const Json& wait : spans(run, "wait")) CHECK(end_of(wait) >= end_of(candidate));
    CHECK(spans(run, "launch").empty());
    CHECK(spans(run, "synchronize").empty());
}

TEST_CASE("each traced launch has its build, list and device time, across the timer's wrap") {
    const Setup setup{.settings = "trace.launches=true", .prepare = [](Script& script) {
                          script.lazy = true;
                          script.clock = (std::uint64_t{1} << 32) - 1000;
                          script.kernels["spilling"][0].time_ns = 50'000;
                          script.kernels["spilling"][1].time_ns = 30'000;
                      }};
    const Run run = scenario(setup, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        for (const std::uint32_t items : {64, 1024, 64}) app.launch(kernel, items);
        app.finish();
        app.list = app.immediate_list();
        app.script.capturing = true;
        app.launch(kernel);
        app.finish();
    });
    const Records launches = spans(run, "launch");
    REQUIRE(launches.size() == 4);
    CHECK(launches[0].text("build") == "grf256");
    CHECK(launches[1].text("build") == "original");
    CHECK(launches[1].number("duration_ns") == 50'000);
    // The fake device idles for 7 ticks before each command: here a reset, and the launch.
    for (const int i : {1, 2})
        CHECK(launches[i].number("start_ns") == end_of(launches[i - 1]) + 14 * ns_per_tick);
    CHECK_FALSE(launches[3].has("duration_ns"));
    CHECK(launches[3].number("track") != launches[0].number("track"));
    CHECK(spans(run, "synchronize").size() == 2);
}

TEST_CASE("the timeline keeps to its size, says that it was cut, and still takes a late build") {
    const Run run =
        scenario({.settings = "trace.launches=true\ntrace.max_size_mb=1"}, [](App& app) {
            app.script.keep_history = false;
            ze_kernel_handle_t kernel = app.mixed_kernel("healthy");
            for (int i = 0; i < 6000; ++i) app.launch(kernel);
            app.build(spirv_with({"late"}));
        });
    std::size_t bytes = 0;
    for (const Json& span : run.log.of_type("span")) bytes += span.dump().size() + 1;
    CHECK(bytes <= 1 << 20);
    CHECK(bytes > 1 << 19);
    CHECK(run.notes("trace_cut").size() == 1);
    CHECK(spans(run, "module").size() == 2);
    CHECK(run.log.launches("healthy").sum("launches") == 6000);
}

}  // namespace zeshim::test
