#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

constexpr std::uint64_t large_ns = 30'000;
constexpr std::uint64_t original_ns = 50'000;

// On an eager device and on one that works only when the host waits.
Setup timed() {
    const bool lazy = GENERATE(false, true);
    return {.settings = "timing.enabled=true", .prepare = [lazy](Script& script) {
                script.lazy = lazy;
                script.kernels["spilling"][0].time_ns = original_ns;
                script.kernels["spilling"][1].time_ns = large_ns;
            }};
}

void expect_time(const Run& run, std::uint64_t launches, std::uint64_t total_ns) {
    CHECK(run.log.launches("spilling").sum("timed_launches") == launches);
    CHECK(run.log.launches("spilling").sum("device_time_ns") == total_ns);
}

// The driver reports any query that would wait for a kernel.
Setup timed_in_order() {
    Setup setup = timed();
    setup.loader = Loader::current;
    return setup;
}

ze_kernel_handle_t begin_in_order(App& app) {
    app.list = app.immediate_list(ZE_COMMAND_QUEUE_MODE_DEFAULT, in_order_queue);
    return app.mixed_kernel();
}

std::uint64_t profiled_ns(App& app, ze_event_handle_t event) {
    ze_kernel_timestamp_result_t time{};
    check(app.ze.event_timestamp(event, &time));
    return (time.global.kernelEnd - time.global.kernelStart) * ns_per_tick;
}

}  // namespace

TEST_CASE("timing is off by default") {
    const Run run = scenario({}, [](App& app) {
        app.launch(app.mixed_kernel());
        CHECK(app.record.calls["zeEventPoolCreate"] == 0);
    });
    expect_time(run, 0, 0);
}

TEST_CASE("launches on an immediate list are timed, each as the build that ran") {
    const Run run = scenario(timed(), [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        for (int i = 0; i < 300; ++i) app.launch(kernel, i % 3 == 0 ? 1024 : 64);
        app.finish();
    });
    expect_time(run, 300, 200 * large_ns + 100 * original_ns);
    const Records launches = run.log.launches("spilling");
    CHECK(launches.sum("rebuilt_timed_launches") == 200);
    CHECK(launches.sum("rebuilt_device_time_ns") == 200 * large_ns);
    CHECK(launches.sum("original_timed_launches") == 100);
    CHECK(launches.sum("original_device_time_ns") == 100 * original_ns);
}

TEST_CASE("every submission of a regular list is timed") {
    const Run run = scenario(timed(), [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        app.list = app.regular_list();
        app.launch(kernel);
        app.launch(kernel);
        for (int i = 0; i < 3; ++i) app.execute(app.list);
        check(app.ze.list_reset(app.list));
        app.launch(kernel, 1024);
        app.execute(app.list);
    });
    expect_time(run, 7, 6 * large_ns + original_ns);
}

TEST_CASE("a list that is waited for by a fence, or run by an immediate list, is timed") {
    Setup setup = timed();
    setup.loader = Loader::current;
    const Run run = scenario(setup, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        ze_command_list_handle_t regular = app.regular_list();
        check(app.ze.launch(regular, kernel, &one_group, nullptr, 0, nullptr));
        check(app.ze.list_close(regular));
        ze_command_queue_handle_t queue = app.queue();
        const ze_fence_desc_t desc{ZE_STRUCTURE_TYPE_FENCE_DESC};
        ze_fence_handle_t fence = nullptr;
        check(app.ze.fence_create(queue, &desc, &fence));
        check(app.ze.queue_execute(queue, 1, &regular, fence));
        check(app.ze.fence_synchronize(fence, UINT64_MAX));
        check(app.ze.fence_destroy(fence));
        check(app.ze.append_lists(app.list, 1, &regular, nullptr, 0, nullptr));
        check(app.ze.list_synchronize(app.list, UINT64_MAX));
        check(app.ze.append_lists_with_parameters(app.list, 1, &regular, nullptr, nullptr, 0,
                                                  nullptr));
        check(app.ze.list_synchronize(app.list, UINT64_MAX));
    });
    expect_time(run, 3, 3 * large_ns);
}

TEST_CASE("a list that never runs adds no time") {
    expect_time(scenario(timed(),
                         [](App& app) {
                             app.list = app.regular_list();
                             app.launch(app.mixed_kernel());
                         }),
                0, 0);
}

TEST_CASE("the timer may wrap around during a kernel") {
    expect_time(scenario(timed(),
                         [](App& app) {
                             app.script.clock = (std::uint64_t{1} << 32) - 100;
                             app.launch(app.mixed_kernel());
                             app.finish();
                         }),
                1, large_ns);
}

TEST_CASE("the application's events keep their order") {
    const ze_event_pool_flags_t flags = GENERATE(0, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    const Run run = scenario(timed(), [&](App& app) {
        ze_event_handle_t gate = app.event();
        ze_event_handle_t middle = app.event(flags);
        ze_event_handle_t done = app.event(flags);
        check(app.ze.launch(app.immediate_list(), app.mixed_kernel("healthy"), &one_group, done, 1,
                            &middle));
        check(app.ze.launch(app.list, app.mixed_kernel(), &one_group, middle, 1, &gate));
        CHECK(app.ze.event_synchronize(middle, 1) == ZE_RESULT_NOT_READY);
        CHECK(app.ran().empty());
        check(app.ze.event_signal(gate));
        check(app.ze.event_synchronize(done, UINT64_MAX));

        Strings order;
        for (const Record::Step& step : app.record.timeline) {
            if (step.event == nullptr) order.push_back(step.kernel);
            if (step.event == middle || step.event == done) order.emplace_back("signal");
        }
        CHECK(order == Strings{"spilling", "signal", "healthy", "signal"});
    });
    expect_time(run, 1, large_ns);
}

TEST_CASE("the application's timestamp event still times its kernel, and can be reused") {
    const Run run = scenario(timed(), [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        ze_event_handle_t event = app.event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
        for (int i = 0; i < 3; ++i) {
            check(app.ze.launch(app.list, kernel, &one_group, event, 0, nullptr));
            app.finish();
            check(app.ze.event_status(event));
            ze_kernel_timestamp_result_t time{};
            check(app.ze.event_timestamp(event, &time));
            CHECK((time.context.kernelEnd - time.context.kernelStart) * ns_per_tick == large_ns);
            if (i < 2) check(app.ze.event_reset(event));
        }
        app.destroy(event);
    });
    expect_time(run, 3, 3 * large_ns);
}

TEST_CASE("on an in-order list no launch waits, and the application's profiling is of its kernel") {
    const bool has_pool = GENERATE(false, true);
    const Run run = scenario(timed_in_order(), [&](App& app) {
        ze_kernel_handle_t kernel = begin_in_order(app);
        std::vector<ze_event_handle_t> events;
        for (int i = 0; i < 20; ++i) {
            events.push_back(has_pool ? app.event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP)
                                      : app.counter_event(counter_event_with_timestamps));
            check(app.ze.launch(app.list, kernel, &one_group, events.back(), 0, nullptr));
            check(app.ze.launch(app.list, kernel, &one_group, nullptr, 0, nullptr));
            check(app.ze.launch(app.list, kernel, &one_group, app.counter_event(), 0, nullptr));
        }
        check(app.ze.list_synchronize(app.list, UINT64_MAX));
        for (std::size_t i = 0; i < events.size(); i += 2)
            CHECK(profiled_ns(app, events[i]) == large_ns);
    });
    expect_time(run, 60, 60 * large_ns);
}

TEST_CASE("an event of the shim's that is used again does not make a later launch wait") {
    const Run run = scenario(timed_in_order(), [](App& app) {
        ze_kernel_handle_t kernel = begin_in_order(app);
        for (int round = 0; round < 4; ++round) {
            app.launch(kernel);
            app.launch(kernel);
            check(app.ze.list_synchronize(app.list, UINT64_MAX));
        }
        // The device has reset the event for this launch, which then stalls before its kernel.
        ze_event_handle_t gate = app.event();
        check(app.ze.launch(app.list, kernel, &one_group, nullptr, 1, &gate));
        app.launch(kernel);
        CHECK(app.ze.list_synchronize(app.list, 1) == ZE_RESULT_NOT_READY);
        app.launch(kernel);
        check(app.ze.event_signal(gate));
        check(app.ze.list_synchronize(app.list, UINT64_MAX));
        CHECK(app.record.calls["zeEventCreate"] <= 5);
    });
    expect_time(run, 11, 11 * large_ns);
}

TEST_CASE("a counter-based event that is reused gives no other command's time to a kernel") {
    Setup setup = timed_in_order();
    const Run run = scenario(setup, [](App& app) {
        app.script.lazy = true;
        ze_kernel_handle_t kernel = begin_in_order(app);
        ze_event_handle_t event = app.counter_event(counter_event_with_timestamps);
        const auto launch = [&] {
            check(app.ze.launch(app.list, kernel, &one_group, event, 0, nullptr));
        };
        launch();  // lost: reused while it runs
        launch();
        check(app.ze.list_synchronize(app.list, UINT64_MAX));
        launch();  // lost: the barrier takes the event
        check(app.ze.append_barrier(app.list, event, 0, nullptr));
        check(app.ze.event_synchronize(event, UINT64_MAX));
        launch();  // lost: destroyed while it runs
        app.destroy(event);
        check(app.ze.list_synchronize(app.list, UINT64_MAX));
    });
    expect_time(run, 1, large_ns);
}

TEST_CASE("an event that the shim did not see being made stays on its kernel") {
    const Run run = scenario(timed_in_order(), [](App& app) {
        ze_kernel_handle_t kernel = begin_in_order(app);
        void* create = nullptr;
        check(app.ze.extension_address(app.driver, "zexCounterBasedEventCreate2", &create));
        const Chained unknown;
        const ChainedWord desc{{0, &unknown}, counter_event_with_timestamps};
        ze_event_handle_t event = nullptr;
        check(reinterpret_cast<decltype(&zexCounterBasedEventCreate2)>(create)(
            app.context, app.device, &desc, &event));
        check(app.ze.launch(app.list, kernel, &one_group, event, 0, nullptr));
        check(app.ze.event_synchronize(event, UINT64_MAX));
        CHECK(profiled_ns(app, event) == large_ns);
        check(app.ze.event_destroy(event));
    });
    expect_time(run, 0, 0);
}

TEST_CASE("zeDeviceSynchronize collects the times") {
    const Run run = scenario(timed_in_order(), [](App& app) {
        app.launch(begin_in_order(app));
        check(app.ze.device_synchronize(app.device));
        std::exit(0);  // with the list alive
    });
    expect_time(run, 1, large_ns);
}

TEST_CASE("an application that never waits does not pile up timing events") {
    const Run run = scenario({.settings = "timing.enabled=true"}, [](App& app) {
        app.script.keep_history = false;
        ze_kernel_handle_t kernel = app.mixed_kernel();
        for (int i = 0; i < 10'000; ++i) app.launch(kernel);
        CHECK(app.record.live_handles < 2000);
    });
    CHECK(run.log.launches("spilling").sum("timed_launches") == 10'000);
}

TEST_CASE("a timed launch may outlive its kernel") {
    expect_time(scenario(timed(),
                         [](App& app) {
                             ze_kernel_handle_t kernel = app.mixed_kernel();
                             app.launch(kernel);
                             app.destroy(kernel);
                             app.finish();
                         }),
                1, large_ns);
}

TEST_CASE("a launch that goes into a command graph is not timed") {
    const Run run = scenario(timed(), [](App& app) {
        app.script.capturing = true;
        app.launch(app.mixed_kernel());
        CHECK(app.record.calls["zeEventCreate"] == 0);
        app.finish();
    });
    expect_time(run, 0, 0);
}

TEST_CASE("an application's event is not read after its pool has gone") {
    const Run run = scenario({.settings = "timing.enabled=true"}, [](App& app) {
        const ze_event_pool_desc_t pool_desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                             ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, 1};
        const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC};
        ze_event_pool_handle_t pool = nullptr;
        ze_event_handle_t event = nullptr;
        check(app.ze.pool_create(app.context, &pool_desc, 1, &app.device, &pool));
        check(app.ze.event_create(pool, &desc, &event));
        check(app.ze.launch(app.list, app.mixed_kernel(), &one_group, event, 0, nullptr));
        check(app.ze.pool_destroy(pool));
        const std::uint64_t queries = app.record.calls["zeEventQueryStatus"];
        app.finish();
        CHECK(app.record.calls["zeEventQueryStatus"] == queries);
        check(app.ze.event_destroy(event));  // this driver's pools leave their events behind
    });
    CHECK(run.log.launches("spilling").sum("timed_launches") == 1);
}

TEST_CASE("a rule can time one kernel alone") {
    const Setup setup{.config =
                          "[[rule]]\nmatch = { kernel = \"spill*\" }\ntiming.enabled = true\n"};
    const Run run = scenario(setup, [](App& app) {
        app.launch(app.mixed_kernel());
        app.launch(app.mixed_kernel("healthy"));
        app.finish();
    });
    CHECK(run.log.launches("spilling").sum("timed_launches") == 1);
    CHECK(run.log.launches("healthy").sum("timed_launches") == 0);
}

TEST_CASE("timing of every kind of launch is clean under the validation layer") {
    Setup setup = timed();
    setup.loader = GENERATE(Loader::system, Loader::current);
    for (const char* name : {"ZE_ENABLE_VALIDATION_LAYER", "ZE_ENABLE_PARAMETER_VALIDATION",
                             "ZEL_ENABLE_EVENTS_CHECKER"}) {
        setup.env[name] = "1";
    }
    const Run run = scenario(setup, [](App& app) {
        ze_kernel_handle_t kernel = app.kernel(app.build(spirv_with({"spilling"})), "spilling");
        ze_command_list_handle_t regular = app.regular_list();
        for (ze_command_list_handle_t list : {app.list, regular}) {
            check(app.ze.launch(list, kernel, &one_group, app.event(), 0, nullptr));
            check(app.ze.launch_cooperative(list, kernel, &one_group, nullptr, 0, nullptr));
            check(app.ze.launch_indirect(list, kernel, &one_group, nullptr, 0, nullptr));
            void* none = nullptr;
            check(app.ze.launch_with_arguments(list, kernel, one_group, {8, 1, 1}, &none, nullptr,
                                               nullptr, 0, nullptr));
        }
        app.execute(regular);
        app.finish();
    });
    expect_time(run, 8, 8 * large_ns);
    CHECK(run.err.empty());
}

}  // namespace zeshim::test
