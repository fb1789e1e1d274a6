// Who waits for a rebuild, and who does not.
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "tests/shim/scenario.hpp"
#include "tests/support/files.hpp"

namespace zeshim::test {
namespace {

constexpr const char* never = "rebuild.wait=never";

ze_module_handle_t build_spilling(App& app, const Strings& names) {
    for (const std::string& name : names) app.script.kernels[name] = spills(64, 0);
    return app.build(spirv_with(joined(names, {"healthy"})));
}

}  // namespace

TEST_CASE("a kernel is created at once, and its first launch waits and holds up no other") {
    scenario({}, [](App& app) {
        ze_module_handle_t module = build_spilling(app, {"ready", "slow"});
        ze_kernel_handle_t ready = app.kernel(module, "ready");
        app.finish_searches();

        app.workers.hold = true;
        ze_kernel_handle_t slow = app.kernel(module, "slow");
        std::jthread launcher([&] { app.launch(slow); });
        REQUIRE(eventually([&] { return app.workers.held == 2; }));
        app.launch(app.kernel(module, "healthy"));
        app.launch(ready);
        app.native_binary(module);
        app.workers.hold = false;
        launcher.join();
        CHECK(app.ran() == Strings{"healthy/128", "ready/256", "slow/256"});
    });
}

TEST_CASE("a launch gets a worker of its own when all others are busy") {
    scenario({.settings = "rebuild.max_workers=2"}, [](App& app) {
        app.workers.hold = true;
        std::vector<ze_kernel_handle_t> kernels;
        for (const char* name : {"a", "b", "c"}) {
            kernels.push_back(app.kernel(build_spilling(app, {name}), name));
        }
        REQUIRE(eventually([&] { return app.workers.held == 2; }));
        CHECK(app.workers.started == 2);
        std::jthread launcher([&] { app.launch(kernels[2]); });
        CHECK(eventually([&] { return app.workers.held == 4; }));
        app.workers.hold = false;
    });
}

TEST_CASE(
    "the search for a kernel that was never launched ends with its last handle, or the exit") {
    const Run run = scenario({.settings = GENERATE("", "mode=observe")}, [](App& app) {
        ze_module_handle_t module = build_spilling(app, {"destroyed", "left"});
        app.workers.hold = true;
        ze_kernel_handle_t kernel = app.kernel(module, "destroyed");
        REQUIRE(eventually([&] { return app.workers.held == 2; }));
        app.destroy(kernel);
        CHECK(eventually([] { return !is_searching(); }));
        app.kernel(module, "left");
        std::exit(0);
    });
    for (const char* name : {"destroyed", "left"}) {
        CHECK(run.log.verdict(name) == "skipped/not_launched");
        CHECK(run.log.kernel(name).number("before_spill_bytes") == 64);
    }
    // A search's thread may still add the span of the build that it has given up.
    Records records = run.log;
    std::erase_if(records, [](const Json& record) { return record.text("type") == "span"; });
    CHECK(records.back().text("type") == "exit");
}

TEST_CASE("with finish_unlaunched, every kernel that was created has its verdict") {
    const Run run = scenario({.settings = "rebuild.finish_unlaunched=true"}, [](App& app) {
        ze_module_handle_t module = build_spilling(app, {"a", "b"});
        app.workers.hold = true;
        app.destroy(app.kernel(module, "a"));
        app.destroy(app.kernel(module, "b"));
        app.destroy(module);
        app.workers.hold = false;
    });
    CHECK(run.log.verdict("a") == "rebuilt/spills_less");
    CHECK(run.log.verdict("b") == "rebuilt/spills_less");
}

TEST_CASE("a kernel may be destroyed while another thread's first launch waits") {
    scenario({}, [](App& app) {
        app.workers.hold = true;
        ze_kernel_handle_t kernel = app.mixed_kernel();
        std::atomic<pid_t> launcher = 0;
        check(app.ze.set_group_size(kernel, 64, 1, 1));
        const std::jthread launch([&] {
            launcher = gettid();
            app.ze.launch(app.list, kernel, &one_group, nullptr, 0, nullptr);
        });
        REQUIRE(eventually([&] {
            return launcher != 0 && app.workers.held == 2 &&
                   read_file(fmt::format("/proc/self/task/{}/syscall", launcher.load()))
                       .starts_with(std::to_string(SYS_futex));
        }));
        const std::jthread releaser([&] {
            std::this_thread::sleep_for(std::chrono::milliseconds(200));
            app.workers.hold = false;
        });
        app.destroy(kernel);
        CHECK(app.ran() == Strings{"spilling/256"});
    });
}

TEST_CASE("a wait of over ten seconds says once what it is for") {
    const Run run = scenario({.settings = "rebuild.timeout_seconds=13"}, [](App& app) {
        app.workers.hold = true;
        launch_spilling(app);
    });
    REQUIRE(lines(run.err).size() == 1);
    CHECK(run.err.starts_with("zeshim: waiting for the rebuild of spilling, for at most 13 s"));
}

TEST_CASE("an observed kernel's launch does not wait") {
    scenario({.settings = "mode=observe"}, [](App& app) {
        app.workers.hold = true;
        launch_spilling(app);
        app.workers.hold = false;
        CHECK(app.ran() == Strings{"spilling/128"});
    });
}

TEST_CASE("with wait = never, launches change over when the build is ready") {
    const Run run = scenario({.settings = never}, [](App& app) {
        app.workers.hold = true;
        ze_kernel_handle_t kernel = app.mixed_kernel();
        const auto suggested = [&] {
            Dim3 size{};
            check(app.ze.suggest_group_size(kernel, 4096, 1, 1, size.data(), &size[1], &size[2]));
            return size[0];
        };
        app.launch(kernel);
        app.launch(kernel);
        CHECK(suggested() == 1024);
        app.finish_searches();
        app.launch(kernel);
        CHECK(suggested() == 512);
        CHECK(app.ran() == Strings{"spilling/128", "spilling/128", "spilling/256"});
    });
    CHECK(run.log.launches("spilling").sum("rebuilt_launches") == 1);
    CHECK(run.log.launches("spilling").sum("fallback_launches") == 0);
}

TEST_CASE("with wait = never and a warm cache, even the first launch runs the rebuild") {
    const TempDir dir;
    const Environment env{{"ZESHIM_CACHE_DIR", dir.path()}};
    scenario({.env = env}, launch_spilling);
    const Run run = scenario({.settings = never, .env = env}, launch_spilling);
    CHECK(run.log.launches("spilling").sum("rebuilt_launches") == 1);
    CHECK(run.log.kernel("spilling").has("simd_fixed"));
}

TEST_CASE("the exit waits for one timeout in all") {
    const Run run = scenario(
        {.settings =
             "rebuild.timeout_seconds=1\nrebuild.max_workers=1\nrebuild.finish_unlaunched=true"},
        [](App& app) {
            app.workers.hold = true;
            for (int i = 0; i < 30; ++i) {
                app.kernel(app.build(mixed_module(), fmt::format("-DN={}", i)), "spilling");
            }
        });
    CHECK(run.log.of_type("kernel").size() == 30);
    CHECK(!run.log.of_type("kernel").where("reason", "unfinished").empty());
}

TEST_CASE("with wait = never, the exit does not wait either") {
    const Run run = scenario({.settings = never}, [](App& app) {
        app.workers.hold = true;
        launch_spilling(app);
    });
    CHECK(run.log.verdict("spilling") == "skipped/unfinished");
}

TEST_CASE("a forked child does not wait for its parent's search") {
    scenario({}, [](App& app) {
        app.workers.hold = true;
        ze_kernel_handle_t kernel = app.mixed_kernel();
        REQUIRE(eventually([&] { return app.workers.held == 2; }));
        CHECK(in_child([&] {
                  app.launch(kernel);
                  _exit(app.ran() == Strings{"spilling/128"} ? 0 : 1);
              }) == 0);
        app.workers.hold = false;
        app.launch(kernel);
        CHECK(app.ran() == Strings{"spilling/256"});
    });
}

TEST_CASE("a program of several inputs is built once for all of its kernels") {
    scenario({}, [](App& app) {
        const std::array inputs{spirv_with({"spilling"}), spirv_with({"second"})};
        app.script.kernels["second"] = spills(64, 0);
        const std::array sizes{inputs[0].size(), inputs[1].size()};
        std::array codes{inputs[0].data(), inputs[1].data()};
        const ze_module_program_exp_desc_t program{ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
                                                   nullptr, 2, sizes.data(), codes.data()};
        ze_module_handle_t module = app.try_build({ZE_STRUCTURE_TYPE_MODULE_DESC, &program}).module;
        for (const char* name : {"spilling", "second"}) app.launch(app.kernel(module, name));
        CHECK(app.ran() == Strings{"spilling/256", "second/256"});
        CHECK(app.workers.compiles == 2);
    });
}

TEST_CASE("a process that is killed in mid-search has logged the original's figures") {
    const Run run = scenario({.status = 128 + SIGKILL}, [](App& app) {
        app.workers.hold = true;
        app.mixed_kernel();
        raise(SIGKILL);
    });
    CHECK(run.log.of_type("pending").only().number("before_spill_bytes") == 4096);
}

}  // namespace zeshim::test
