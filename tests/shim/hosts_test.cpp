// What the host process does around its Level Zero calls.

#include "tests/shim/hosts.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <clocale>
#include <csignal>
#include <thread>

#include "tests/shim/scenario.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

Environment any_loader() {
    if (GENERATE(Loader::system, Loader::current) == Loader::system) return {};
    return {{"LD_LIBRARY_PATH", require_stack_file("loader/lib")}};
}

Outcome expect_workloads(const Arguments& argv, const Environment& env, std::uint64_t count) {
    const TempDir dir;
    Outcome outcome = run({argv, host_environment(dir, env)});
    CAPTURE(argv, env, outcome);
    CHECK(outcome.status == 0);
    CHECK(lines(outcome.out) == Strings(count, lines(workload_output)[0]));
    CHECK(read_logs(dir / "logs").launches("spilling").sum("launches") == 2 * count);
    return outcome;
}

}  // namespace

TEST_CASE("a preloaded shim catches a linked library, global or RTLD_LOCAL") {
    CHECK(expect_workloads({GENERATE(HOST, LINKED_HOST), "plugin"}, any_loader(), 1).err.empty());
}

TEST_CASE("calls from a library's constructor and destructor are caught") {
    const std::string moment = GENERATE("constructor", "destructor");
    const bool also_in_main = GENERATE(false, true);
    expect_workloads({LINKED_HOST, also_in_main ? "plugin" : ""},
                     merged(any_loader(), {{"PLUGIN_RUNS_IN", moment}}), also_in_main ? 2 : 1);
}

TEST_CASE("a library's constructor may call in while another thread discovers the driver") {
    expect_workloads({HOST, "discovery"}, {{"PLUGIN_RUNS_IN", "constructor"}}, 1);
}

TEST_CASE("a constructor inside dlopen gets its rebuild") {
    expect_workloads({HOST, GENERATE("plugin", "small-stack")}, {{"PLUGIN_RUNS_IN", "constructor"}},
                     2);
}

TEST_CASE("calls from exit handlers and static destructors are caught") {
    expect_workloads({LINKED_HOST, GENERATE("atexit", "static-destructor")}, any_loader(), 2);
}

TEST_CASE("the loader can be closed and loaded again") {
    expect_workloads({HOST, "reload"}, any_loader(), 2);
}

TEST_CASE("a second interposer may come before or after the shim") {
    const bool first = GENERATE(false, true);
    Environment env{{"LD_PRELOAD", first ? fmt::format("{}:{}", INTERPOSER, shim_library())
                                         : fmt::format("{}:{}", shim_library(), INTERPOSER)}};
    if (GENERATE(false, true)) env["INTERPOSER_ASKS_LOADER"] = "1";
    const Outcome outcome = expect_workloads({LINKED_HOST, "plugin"}, env, 1);
    if (first) CHECK(outcome.err == "interposed\n");
}

TEST_CASE("another library's RTLD_NEXT keeps its meaning") {
    scenario({}, [](App&) {
        void* const library = dlopen(INTERPOSER, RTLD_NOW | RTLD_GLOBAL);
        CHECK(reinterpret_cast<bool (*)()>(dlsym(library, "next_skips_self"))());
    });
}

TEST_CASE("a forked child logs its own launches, and not its parent's") {
    const Run run = scenario({}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        for (int i = 0; i < 3; ++i) app.launch(kernel);
        CHECK(in_child([] {}) == 0);
        CHECK(in_child([&] { app.launch(kernel); }) == 0);
    });
    std::map<std::uint64_t, std::uint64_t> by_process;
    for (const Json& record : run.log.launches("spilling"))
        by_process[record.number("pid")] += record.number("launches");
    CHECK(by_process.size() == 2);
    CHECK(run.log.launches("spilling").sum("launches") == 4);
}

TEST_CASE("a child that is forked while another thread is inside a hook can use the same objects") {
    const std::string blocked_call =
        GENERATE("zeModuleCreate", "zeKernelSetArgumentValue", "zeCommandListAppendLaunchKernel");
    CAPTURE(blocked_call);
    scenario(
        {.settings = GENERATE("", "timing.enabled=true"), .profile = Profile::old}, [&](App& app) {
            ze_module_handle_t module = app.build(mixed_module());
            ze_kernel_handle_t healthy = app.kernel(module, "healthy");
            const auto work = [&] {
                Client client(app.ze);
                std::size_t value = 4;
                std::array<void*, 3> arguments{&value, &value, &value};
                check(app.ze.launch_with_arguments(client.list, healthy, one_group, {8, 1, 1},
                                                   arguments.data(), nullptr, nullptr, 0, nullptr));
                client.launch(client.kernel(module, "spilling"));
            };
            std::atomic<bool> inside = false;
            app.script.before_call = [&](std::string_view call) {
                // Not until the fork, which the shim may hold back until this call has returned.
                if (call == blocked_call && !inside.exchange(true)) usleep(300'000);
                return ZE_RESULT_SUCCESS;
            };
            std::jthread other(work);
            REQUIRE(eventually([&] { return inside.load(); }));
            CHECK(in_child([&] {
                      alarm(20);
                      work();
                      _exit(0);
                  }) == 0);
            other.join();
            app.script.before_call = nullptr;
        });
}

TEST_CASE("a program started by exec inherits no descriptor, and gets a log of its own") {
    const Run run = scenario({}, [](App& app) {
        launch_spilling(app);
        const char* script = "ls -l /proc/$$/fd >&2; LD_PRELOAD=$0 exec \"$1\" next:64:0 >&2";
        unsetenv("LD_PRELOAD");
        execl("/bin/sh", "sh", "-c", script, shim_library().c_str(), FAKE_APP, nullptr);
    });
    INFO(run.err);
    CHECK(!contains(run.err, ".jsonl"));
    CHECK(run.log.of_type("process").size() == 2);
    CHECK(run.log.verdict("spilling") == "rebuilt/spills_less");
    CHECK(run.log.verdict("next") == "rebuilt/spills_less");
}

TEST_CASE("decisions are on disk after _exit or a kill") {
    const bool killed = GENERATE(false, true);
    const Run run = scenario({.status = killed ? 128 + SIGKILL : 5}, [&](App& app) {
        launch_spilling(app);
        if (killed) kill(getpid(), SIGKILL);
        _exit(5);
    });
    CHECK(run.log.verdict("spilling") == "rebuilt/spills_less");
}

TEST_CASE("an application that closes all descriptors gets no log lines in its own files") {
    const TempDir dir;
    const Run run = scenario({}, [&](App& app) {
        launch_spilling(app);
        closefrom(3);
        for (int i = 0; i < 20; ++i)
            REQUIRE(open((dir / "own").c_str(), O_WRONLY | O_CREAT, 0600) >= 0);
        app.launch(app.mixed_kernel("healthy"));
        for (int descriptor = 3; descriptor < 23; ++descriptor)
            CHECK(fcntl(descriptor, F_GETFD) == 0);
    });
    CHECK(read_file(dir / "own").empty());
    CHECK(run.log.of_type("launches").sum("launches") == 2);
}

TEST_CASE("relative folders stay where they were when the application changes directory") {
    const TempDir dir;
    make_dirs(dir / "elsewhere");
    const Setup setup{.env = {{"ZESHIM_LOG_DIR", "logs"}, {"ZESHIM_CACHE_DIR", "cache"}},
                      .prepare = [&](Script&) { REQUIRE(chdir(dir.path().c_str()) == 0); }};
    scenario(setup, [](App& app) {
        REQUIRE(chdir("elsewhere") == 0);
        launch_spilling(app);
    });
    CHECK(list_files(dir / "elsewhere").empty());
    CHECK(!list_files(dir / "cache").empty());
    CHECK(read_logs(dir / "logs").launches("spilling").sum("launches") == 1);
}

TEST_CASE("the log stays JSON in a locale with a decimal comma") {
    const TempDir dir;
    const std::string definition = dir.write(
        "definition",
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
    // It warns of the categories that are missing.
    run({{require_tool("localedef"), "--force", "-i", definition, dir / "comma"}});
    const Run run = scenario({.env = {{"LOCPATH", dir.path()}}}, [](App& app) {
        REQUIRE(std::setlocale(LC_NUMERIC, "comma") != nullptr);
        launch_spilling(app);
    });
    CHECK(run.log.kernel("spilling").real("cost_ms") > 0);
    CHECK(run.log.kernel("spilling").number("before_spill_bytes") == 4096);
}

TEST_CASE("the shim's thread takes none of the application's signals") {
    scenario({}, [](App& app) {
        launch_spilling(app);
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, SIGUSR1);
        pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
        kill(getpid(), SIGUSR1);
        usleep(50'000);
        CHECK(sigwaitinfo(&wanted, nullptr) == SIGUSR1);
    });
}

}  // namespace zeshim::test
