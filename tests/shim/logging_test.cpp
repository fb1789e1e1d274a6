#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

void script_figures(Script& script) {
    script.kernels["spilling"] = {{.spill = 3000, .private_bytes = 64},
                                  {.registers = 256, .spill = 500, .private_bytes = 32}};
}

}  // namespace

TEST_CASE("a kernel's record has its figures before and after") {
    const Run run =
        scenario({.settings = untuned, .env = {{"PMI_RANK", "3"}}, .prepare = script_figures},
                 launch_spilling);
    CHECK(run.log.at(0).text("type") == "process");
    const Json kernel = run.log.kernel("spilling");
    const std::map<std::string, std::uint64_t> numbers{{"before_registers", 128},
                                                       {"after_registers", 256},
                                                       {"before_simd", 16},
                                                       {"after_simd", 16},
                                                       {"before_spill_bytes", 3000},
                                                       {"after_spill_bytes", 500},
                                                       {"before_private_bytes", 64},
                                                       {"after_private_bytes", 32},
                                                       {"before_local_bytes", 0},
                                                       {"before_threads_per_eu", 8},
                                                       {"after_threads_per_eu", 4},
                                                       {"before_max_group_items", 1024},
                                                       {"after_max_group_items", 512},
                                                       {"device_id", 0xe20b},
                                                       {"rank", 3}};
    for (const auto& number : numbers) {
        CAPTURE(number.first);
        CHECK(kernel.number(number.first) == number.second);
    }
    CHECK(kernel.text("device") == "bmg");
    CHECK(kernel.text("driver_version") == "1.3.30000");
    CHECK(kernel.text("method") == "sibling");
    CHECK(!kernel.text("module_hash").empty());
    CHECK(!kernel.flag("spill_rounded"));
    CHECK(kernel.real("cost_ms") > 0);
    CHECK(run.log.of_type("candidate").only().text("outcome") == "chosen");
    CHECK(run.log.of_type("device").only().number("max_local_bytes") == device_local_bytes);
}

TEST_CASE("the old driver's figures are given, and marked as rounded") {
    const Json kernel =
        scenario({.profile = Profile::old, .prepare = script_figures}, launch_spilling)
            .log.kernel("spilling");
    CHECK(kernel.flag("spill_rounded"));
    CHECK(kernel.text("device") == "dg2");
    CHECK(kernel.number("before_spill_bytes") == 4096);
    CHECK(kernel.number("before_registers") == 128);
    CHECK(kernel.number("after_registers") == 256);
    CHECK(kernel.number("after_max_group_items") == 512);
}

TEST_CASE("a register count that nothing tells is logged as unknown") {
    const Run run = scenario({.profile = Profile::old}, [](App& app) {
        app.script.before_call = [](std::string_view call) {
            return call == "zeModuleGetNativeBinary" ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE
                                                     : ZE_RESULT_SUCCESS;
        };
        app.launch(app.mixed_kernel(), 1024);
    });
    CHECK(!run.log.kernel("spilling").has("before_registers"));
}

TEST_CASE("a kernel's name stays text in the log") {
    const std::string name = "a\"b\\c\n\x1b[31m é %s {}";
    const Run run = scenario({}, [&](App& app) {
        app.script.kernels[name] = spills(64, 0);
        CHECK(app.run_kernel(spirv_with({name}), name).registers == 256);
    });
    CHECK(run.log.launches(name).sum("launches") == 1);
}

TEST_CASE("observe mode decides and logs, and launches nothing differently") {
    const Run run = scenario({.config = "mode = \"observe\"\n"}, [](App& app) {
        CHECK(app.run_kernel(mixed_module(), "spilling").module == 1);
    });
    CHECK(run.log.verdict("spilling") == "rebuilt/spills_less");
    CHECK(!run.log.kernel("spilling").flag("applied"));
    CHECK(run.log.launches("spilling").sum("rebuilt_launches") == 0);
}

TEST_CASE("a bad configuration gets one message, and the application runs with policies off") {
    const auto [line, hint] =
        GENERATE(table<std::string, std::string>({{"spill_treshold = 1", "spill_threshold"},
                                                  {"enabled = \"maybe\"", "enabled"},
                                                  {"spill_threshold = -1", "spill_threshold"},
                                                  {"enabled = ", ""}}));
    const Run run = scenario({.config = "[large_grf]\n" + line + "\n"}, [](App& app) {
        launch_spilling(app);
        launch_spilling(app);
        CHECK(app.ran() == Strings(2, "spilling/128"));
        CHECK(app.record.builds.size() == 2);
    });
    INFO(run.err);
    CHECK(lines(run.err).size() == 1);
    CHECK(contains(run.err, "config.toml:2"));
    CHECK(contains(run.err, hint));
    CHECK(run.log.of_type("process").only().has("config_error"));
}

TEST_CASE("with the log off, kernels are still rebuilt") {
    const Run run = scenario({.settings = "log.enabled=false"}, [](App& app) {
        CHECK(app.run_kernel(mixed_module(), "spilling").registers == 256);
    });
    CHECK(run.log.empty());
}

TEST_CASE("launches are aggregated for each kernel") {
    const Run run = scenario({}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        for (int i = 0; i < 1000; ++i) {
            check(app.ze.set_argument(kernel, 1, i == 500 ? 2048 : 16, nullptr));
            app.launch(kernel, i % 10 == 0 ? 1024 : 64);
        }
        app.destroy(kernel);
    });
    const Records launches = run.log.launches("spilling");
    CHECK(launches.size() < 10);
    CHECK(launches.sum("launches") == 1000);
    CHECK(launches.sum("rebuilt_launches") == 900);
    CHECK(launches.sum("fallback_launches") == 100);
    CHECK(launches.sum("emulated_launches") == 0);
    std::map<std::uint64_t, std::uint64_t> by_size;
    std::uint64_t most_local = 0;
    for (const Json& record : launches) {
        for (const Json& group : record["groups"].items())
            by_size[group.number("x")] += group.number("launches");
        most_local = std::max(most_local, record.number("max_local_argument_bytes"));
    }
    CHECK(by_size == decltype(by_size){{64, 900}, {1024, 100}});
    CHECK(most_local == 2048);
}

TEST_CASE("a launch that the driver refuses is not counted") {
    const Run run = scenario({}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        app.launch(kernel);
        check(app.ze.set_argument(kernel, 1, device_local_bytes + 1, nullptr));
        CHECK(app.ze.launch(app.list, kernel, &one_group, nullptr, 0, nullptr) ==
              ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    });
    CHECK(run.log.launches("spilling").sum("launches") == 1);
}

TEST_CASE("a thousand group sizes make a short record that counts them all") {
    const Run run = scenario({}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel("healthy");
        for (std::uint32_t items = 1; items <= 1000; ++items) app.launch(kernel, items);
    });
    std::uint64_t counted = 0;
    for (const Json& record : run.log.launches("healthy")) {
        CHECK(record["groups"].items().size() < 100);
        for (const Json& group : record["groups"].items()) counted += group.number("launches");
    }
    CHECK(counted == 1000);
    CHECK(run.log.launches("healthy").back().number("max_group_items") == 1000);
}

TEST_CASE("an idle process that is killed has flushed its launches") {
    const Run run = scenario({.status = 128 + SIGKILL}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        for (int i = 0; i < 5; ++i) app.launch(kernel);
        const std::string logs = std::getenv("ZESHIM_LOG_DIR");
        eventually([&] { return read_logs(logs).launches("spilling").sum("launches") == 5; });
        kill(getpid(), SIGKILL);
    });
    CHECK(run.log.launches("spilling").sum("launches") == 5);
}

}  // namespace zeshim::test
