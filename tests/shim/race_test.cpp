// rebuild.select = "measure", on the fake driver's clock.
#include <algorithm>
#include <thread>

#include "tests/fake_driver/noisy_clock.hpp"
#include "tests/shim/racing.hpp"

namespace zeshim::test {
namespace {

constexpr std::uint32_t seeded_cases = 100 / SAMPLE_STRIDE;

// Each case is a kernel with its own noise, drift and mix of up to three shapes. Every other one
// has a device that works only at each tenth launch, when the host waits.
void play_case(App& app, std::uint32_t seed, int launches) {
    const std::string name = fmt::format("case{}", seed);
    ze_kernel_handle_t kernel = app.kernel(app.build(spirv_with({name})), name);
    app.script.lazy = seed % 2 == 0;
    std::minstd_rand random(seed + 1);
    for (int i = 1; i <= launches; ++i) {
        const std::uint32_t groups = filling_groups + 50 * (random() % (1 + seed % 3));
        launch_groups(app, kernel, groups);
        if (i % 10 == 0) app.finish();
    }
}

// How many races have displaced the static choice within so many launches.
std::size_t displacements(double original_time, std::size_t launches) {
    const Run run = scenario(racing(original_time), [&](App& app) {
        for (std::uint32_t seed = 0; seed < seeded_cases; ++seed) {
            app.script.noise = NoisyClock(seed);
            play_case(app, seed, static_cast<int>(launches));
        }
        CHECK(app.record.launches.size() == launches * seeded_cases);
    });
    const Records races = run.log.of_type("race");
    CHECK(races.size() == seeded_cases);

    return races.where("winner", "original").size();
}

}  // namespace

TEST_CASE("a build that is 10% faster wins within 80 launches") {
    CHECK(displacements(0.9, 80) * 100 >= std::size_t{95} * seeded_cases);
}

TEST_CASE("between equal builds the static choice stands") { CHECK(displacements(1, 300) <= 1); }

TEST_CASE("input that alternates within one shape does not decide a race") {
    const Run run = scenario(racing(1), [](App& app) {
        const std::uint64_t period = 2;
        app.script.noise = [launch = std::uint64_t{0}](std::uint64_t time_ns) mutable {
            ++launch;
            return time_ns * (1 + launch % period) + 100 * launch;
        };
        launch_often(app, app.mixed_kernel(), 1100);
    });
    CHECK(verdict(run) == "inconclusive: grf256");
}

TEST_CASE("a clear loser is dropped early, and a settled launch is not timed") {
    const Run run = scenario(racing(1, 1.5), [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        launch_often(app, kernel, 30);
        CHECK(launches_on(app, 256) <= 12);
        app.record.calls.clear();
        const ze_group_count_t groups{filling_groups, 1, 1};
        for (int i = 0; i < 100; ++i)
            check(app.ze.launch(app.list, kernel, &groups, nullptr, 0, nullptr));
        CHECK(app.record.calls ==
              decltype(app.record.calls){{"zeCommandListAppendLaunchKernel", 100}});
        CHECK(app.ran().back() == "spilling/128");
    });
    CHECK(verdict(run) == "measured: original");
    CHECK(run.log.launches("spilling").sum("launches") == 130);
    CHECK(run.log.launches("spilling").sum("fallback_launches") == 0);
}

TEST_CASE("each launch of a race runs once, with the application's state") {
    Setup setup = racing(1);
    setup.loader = Loader::current;
    const bool with_arguments = GENERATE(false, true);
    const Run run = same_as_bare(setup, [&](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        app.group_count = filling_groups;
        for (int i = 0; i < 80; ++i) {
            int value = i / 3;
            void* buffer = &app;
            std::size_t local_bytes = 64;
            std::array<void*, 3> arguments{&buffer, &local_bytes, &value};
            if (with_arguments && i % 5 != 4) {
                check(app.ze.launch_with_arguments(app.list, kernel, {filling_groups, 1, 1},
                                                   {64, 1, 1}, arguments.data(), nullptr, nullptr,
                                                   0, nullptr));
                continue;
            }
            if (i % 3 == 0) check(app.ze.set_argument(kernel, 2, sizeof value, &value));
            if (i % 7 == 0) check(app.ze.set_global_offset(kernel, i, 0, 0));
            app.launch(kernel);
        }
    });
    CHECK(run.log.launches("spilling").sum("raced_launches") >= 6);
}

TEST_CASE("threads may launch one racing kernel at once, and no build is set under them") {
    const Run run = scenario(racing(1), [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        launch_groups(app, kernel, filling_groups);
        const ze_group_count_t groups{filling_groups, 1, 1};
        const std::uint64_t before = app.record.calls["zeKernelSetGroupSize"];
        {
            std::vector<std::jthread> threads;
            for (ze_command_list_handle_t list :
                 {app.immediate_list(), app.immediate_list(), app.list}) {
                threads.emplace_back([&, list] {
                    for (int i = 0; i < 100; ++i)
                        app.ze.launch(list, kernel, &groups, nullptr, 0, nullptr);
                });
            }
        }
        app.finish();
        CHECK(app.record.launches.size() == 301);
        CHECK(app.record.calls["zeKernelSetGroupSize"] == before);
    });
    CHECK(verdict(run) == "inconclusive: grf256");
}

TEST_CASE("a later run starts with the winner, unless its driver differs or it is to remeasure") {
    const TempDir shared;
    Setup setup = racing(1, 1.5);
    setup.env["ZESHIM_CACHE_DIR"] = shared / "cache";
    const auto run_once = [&](const Setup& each) {
        return scenario(each, [](App& app) { launch_often(app, app.mixed_kernel(), 30); });
    };
    const auto is_cached = [](const Run& run) {
        return run.log.of_type("race").only().flag("cached");
    };
    CHECK_FALSE(is_cached(run_once(setup)));
    const Run later = run_once(setup);
    CHECK(is_cached(later));
    CHECK(later.log.launches("spilling").sum("rebuilt_launches") == 0);

    Setup changed = setup;
    if (GENERATE(false, true)) {
        changed.settings = "rebuild.select=remeasure";
    } else {
        changed.prepare = [&](Script& script) {
            setup.prepare(script);
            ++script.driver_build;
        };
    }
    CHECK_FALSE(is_cached(run_once(changed)));
    changed.settings = "rebuild.select=static";
    CHECK(run_once(changed).log.launches("spilling").sum("rebuilt_launches") == 30);
}

TEST_CASE("a build that fewer cures give can win, and does so from the cache too") {
    const TempDir shared;
    const Setup setup{
        .settings = "rebuild.select=measure\nprivate_to_slm.enabled=true\nrebuild.min_occupancy=0",
        .env = {{"ZESHIM_CACHE_DIR", shared / "cache"}},
        .prepare = [](Script& script) {
            script.kernels["tiled"] = {
                {.spill = 8192, .time_ns = 90'000},
                {.registers = 256, .time_ns = 70'000},
                {.with_local_memory = true, .spill = 1024, .time_ns = 30'000}};
        }};
    for (const bool is_warm : {false, true}) {
        const Run run = scenario(setup, [&](App& app) {
            const Bytes code = build_spirv({{{.name = "tiled", .private_words = 64}}});
            launch_often(app, app.kernel(app.build(code), "tiled"), is_warm ? 1 : 60);
            CHECK(app.record.launches.back().local_bytes > 0);
            CHECK(app.record.launches.back().registers == 128);
            if (is_warm) CHECK(app.compiles() == 1);
        });
        CHECK(verdict(run) == "measured: slm");
        CHECK(run.log.of_type("race").only()["contenders"].items().size() == 3);
    }
}

TEST_CASE("launches that cannot be timed are left to the static choice") {
    const std::string kind = GENERATE("captured", "simulated");
    CAPTURE(kind);
    Setup setup = racing(1, 1.5);
    if (kind == "simulated")
        setup.env = {{"NEOReadDebugKeys", "1"}, {"SetCommandStreamReceiver", "1"}};
    const Run run = scenario(setup, [&](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        app.script.capturing = kind == "captured";
        launch_often(app, kernel, 1100);
        CHECK(launches_on(app, 256) == 1100);
        CHECK(app.record.calls["zeEventCreate"] == 1);  // the application's own
    });
    CHECK(verdict(run) == "untimed: grf256");
}

TEST_CASE("a launch whose size only the device knows runs the static choice") {
    const Run run = scenario(racing(1, 1.5), [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        launch_often(app, kernel, 30);
        check(app.ze.launch_indirect(app.list, kernel, &one_group, nullptr, 0, nullptr));
        CHECK(app.ran().back() == "spilling/256");
        launch_often(app, kernel, 1);
        CHECK(app.ran().back() == "spilling/128");
    });
    CHECK(verdict(run) == "measured: original");
}

TEST_CASE("a kernel that is created anew for each launch still has one race") {
    const Run run = scenario(racing(1, 1.5), [](App& app) {
        ze_module_handle_t module = app.build(mixed_module());
        for (int i = 0; i < 30; ++i) {
            ze_kernel_handle_t kernel = app.kernel(module, "spilling");
            launch_often(app, kernel, 1);
            app.destroy(kernel);
        }
    });
    CHECK(verdict(run) == "measured: original");
}

TEST_CASE("a regular list that is filled anew for each execution takes part in a race") {
    const Run run = scenario(racing(1, 1.5), [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        app.list = app.regular_list();
        for (int round = 0; round < 10; ++round) {
            for (int i = 0; i < 4; ++i) launch_groups(app, kernel, filling_groups);
            app.execute(app.list);
            check(app.ze.list_reset(app.list));
        }
    });
    CHECK(verdict(run) == "measured: original");
}

TEST_CASE("only the kernels that a rule names race, and a forced size does not") {
    Setup setup = racing(1, 1.5);
    setup.settings = "";
    setup.config =
        "[[rule]]\nmatch.kernel = 'case[12]'\nrebuild.select = 'Measure'\n"
        "[[rule]]\nmatch.kernel = 'case2'\nregisters.force = 256\n";
    const Run run = scenario(setup, [](App& app) {
        for (std::uint32_t seed = 0; seed < 3; ++seed) play_case(app, seed, 60);
    });
    CHECK(run.log.of_type("race").only().text("name") == "case1");
}

TEST_CASE("a race that the program does not see to its end is logged, however the program ends") {
    const bool exits_at_once = GENERATE(true, false);
    const Run run = scenario(racing(1, 1.5), [&](App& app) {
        launch_often(app, app.mixed_kernel(), 6);
        if (exits_at_once) std::exit(0);
    });
    CHECK(verdict(run) == "unfinished: grf256");
    CHECK(run.log.of_type("race").only()["times"].items().size() == 6);
}

TEST_CASE("a rival that cannot be loaded leaves the race, and the launches go on") {
    Setup setup{.settings = "rebuild.select=measure\nlarge_grf.narrow_simd=true",
                .prepare = [](Script& script) {
                    script.kernels["spilling"] = {
                        {.spill = 8192, .simd = 32, .time_ns = 90'000},
                        {.registers = 256, .spill = 4096, .simd = 32, .time_ns = 10'000},
                        {.registers = 256, .required_simd = 16, .time_ns = 50'000}};
                }};
    const Run run = scenario(setup, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        launch_groups(app, kernel, filling_groups);
        app.script.before_call = [](std::string_view call) {
            return call == "zeModuleCreate" ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
                                            : ZE_RESULT_SUCCESS;
        };
        launch_often(app, kernel, 80);
        CHECK(app.record.launches.size() == 81);
    });
    CHECK(verdict(run) == "measured: grf256+simd16");
    CHECK(run.notes("rival_unused").at(0).number("error_code") ==
          ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
}

}  // namespace zeshim::test
