// The worker, as the application must not notice it.
#include <alloca.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/generators/catch_generators_adapters.hpp>
#include <cfenv>
#include <csignal>
#include <filesystem>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

// Returns with a worker in the middle of its build.
ze_kernel_handle_t start_held_build(App& app) {
    app.workers.hold = true;
    ze_kernel_handle_t kernel = app.mixed_kernel();
    REQUIRE(eventually([&] { return app.workers.held == 1; }));
    return kernel;
}

Strings descriptors_of(const std::string& process) {
    Strings targets;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/" + process + "/fd")) {
        std::error_code gone;
        targets.push_back(std::filesystem::read_symlink(entry, gone));
    }
    return targets;
}

bool is_running(int pid) {
    const std::string path = fmt::format("/proc/{}/exe", pid);
    return access(path.c_str(), F_OK) == 0;
}

void use_stack(std::size_t bytes) {
    auto* const room = static_cast<volatile char*>(alloca(bytes));
    for (std::size_t at = bytes; at >= 4096; at -= 4096) room[at - 1] = 0;
}

Setup without_worker(const std::string& program, const std::string& settings = "") {
    return {.settings = settings, .env = {{"ZESHIM_WORKER", program}}};
}

}  // namespace

TEST_CASE("the application gets no child, signal or descriptor from a worker, and is not forked") {
    scenario({}, [](App& app) {
        static std::atomic<int> noticed = 0;
        std::signal(SIGCHLD, [](int) { ++noticed; });
        pthread_atfork([] { ++noticed; }, nullptr, nullptr);
        const Strings before = descriptors_of("self");

        ze_kernel_handle_t kernel = start_held_build(app);
        CHECK(eventually([&] { return descriptors_of("self") == before; }));
        CHECK((waitpid(-1, nullptr, WNOHANG) == -1 && errno == ECHILD));
        app.finish_searches();
        app.launch(kernel);
        CHECK(app.ran() == Strings{"spilling/256"});
        CHECK((waitpid(-1, nullptr, WNOHANG | __WALL) == -1 && errno == ECHILD));
        CHECK(noticed == 0);
    });
}

TEST_CASE("a socket that the application closes is closed, though a worker runs") {
    scenario({}, [](App& app) {
        std::array<int, 2> ends{};
        REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
        start_held_build(app);
        for (const std::string& target : descriptors_of(std::to_string(app.workers.latest_pid))) {
            CHECK(target.starts_with("/memfd:"));
        }
        close(ends[0]);
        char byte = 0;
        CHECK(read(ends[1], &byte, 1) == 0);
        app.finish_searches();
    });
}

TEST_CASE("a worker builds for an application that ignores SIGCHLD, or signals its own group") {
    scenario({}, [](App& app) {
        setpgid(0, 0);
        for (const int signal : {SIGCHLD, SIGUSR1, SIGTERM}) std::signal(signal, SIG_IGN);
        ze_kernel_handle_t kernel = start_held_build(app);
        kill(0, SIGTERM);
        kill(app.workers.latest_pid, SIGINT);
        app.finish_searches();
        app.launch(kernel);
        CHECK(app.ran() == Strings{"spilling/256"});
    });
}

TEST_CASE("a worker ends with its application, however that ends") {
    const std::string how = GENERATE("kill", "_exit", "exec");
    const TempDir dir;
    scenario({.status = how == "kill" ? 128 + SIGKILL : 0}, [&](App& app) {
        start_held_build(app);
        dir.write("pid", std::to_string(app.workers.latest_pid));
        if (how == "kill") raise(SIGKILL);
        unsetenv("LD_PRELOAD");
        if (how == "exec") execlp("true", "true", nullptr);
        _exit(0);
    });
    CHECK(eventually([&] { return !is_running(std::stoi(read_file(dir / "pid"))); }));
}

TEST_CASE("a worker that fails at any call costs at most its candidate, and the log says why") {
    const Fault fault = GENERATE(
        take(SAMPLE_STRIDE == 1 ? 5 : 2,
             values({Fault::error, Fault::abort, Fault::crash, Fault::kill, Fault::exit})));
    std::map<std::string, int> verdicts;
    for (int failing = 1; !verdicts.contains("none failed"); ++failing) {
        CAPTURE(fault, failing);
        const Run run = scenario({}, [&](App& app) {
            app.workers.fault = fault;
            app.workers.failing_call = failing;
            launch_spilling(app);
            app.transcript = app.workers.calls < failing ? "none failed\n" : app.ran().at(0) + '\n';
            app.workers.failing_call = 0;
            CHECK(app.run_kernel(mixed_module(), "spilling", "-DNEXT").registers == 256);
        });
        const Json record = run.log.of_type("kernel").at(0);
        const std::string ran = lines(run.transcript).at(0);
        if (ran != "none failed") CHECK(record.flag("applied") == (ran == "spilling/256"));
        if (fault == Fault::abort && record.text("reason") == "worker_died") {
            CHECK(contains(record.text("detail"), "signal 6: Abort was called"));
        }
        ++verdicts[ran == "none failed" ? ran
                                        : record.text("reason") + " by " + record.text("built_by")];
    }
    CHECK(verdicts[fault == Fault::error ? "build_failed by worker" : "worker_died by worker"] >=
          4);
    // One that cannot even open the device makes way for a thread, unless it was killed.
    CHECK(verdicts.contains("spills_less by thread") == (fault != Fault::kill));
}

TEST_CASE("a worker that hangs is ended at the timeout, and the next run tries again") {
    const TempDir dir;
    Setup setup{.settings = "rebuild.timeout_seconds=1", .env = {{"ZESHIM_CACHE_DIR", dir.path()}}};
    const int failing = GENERATE(1, 0);
    const Run run = scenario(setup, [&](App& app) {
        app.workers.fault = Fault::hang;
        app.workers.failing_call = failing;
        app.workers.hold = true;
        launch_spilling(app);
        CHECK(app.ran() == Strings{"spilling/128"});
        CHECK(!is_running(app.workers.latest_pid));
    });
    CHECK(run.log.verdict("spilling") == "kept/timed_out");
    setup.settings.clear();
    CHECK(scenario(setup, launch_spilling).log.verdict("spilling") == "rebuilt/spills_less");
}

TEST_CASE("a worker's death leaves the next candidate its turn") {
    const Setup setup{
        .settings = "large_grf.narrow_simd=true", .prepare = [](Script& script) {
            script.kernels["spilling"] = {{.spill = 64, .simd = 32}, {.required_simd = 16}};
        }};
    const Run run = scenario(setup, [](App& app) {
        ze_kernel_handle_t kernel = start_held_build(app);
        kill(app.workers.latest_pid, SIGKILL);
        app.finish_searches();
        app.launch(kernel);
        CHECK(app.record.launches.at(0).simd == 16);
    });
    CHECK(run.log.of_type("candidate").at(0).text("outcome") == "worker_died");
}

TEST_CASE("where no worker can start, a thread builds with a large stack and no traps") {
    const std::string program = GENERATE("/absent", "/bin/false", "/etc/passwd");
    const Run run = scenario(without_worker(program), [](App& app) {
        ze_module_handle_t module = app.build(mixed_module());
        Strings threads;
        app.script.before_call = [&](std::string_view call) {
            if (call != "zeModuleCreate") return ZE_RESULT_SUCCESS;
            use_stack(16 << 20);
            if (fegetexcept() == 0 && fegetround() == FE_TONEAREST) {
                threads.emplace_back(gettid() == getpid() ? "caller" : "own");
            }
            return ZE_RESULT_SUCCESS;
        };
        feenableexcept(FE_DIVBYZERO);
        fesetround(FE_UPWARD);
        app.launch(app.kernel(module, "spilling"));
        app.script.before_call = nullptr;
        CHECK((fegetexcept() == FE_DIVBYZERO && fegetround() == FE_UPWARD));
        CHECK(app.ran() == Strings{"spilling/256"});
        CHECK(threads.size() == 3);  // the build, a load to measure it, and one to launch it
        CHECK(threads.back() == "caller");
    });
    CHECK(run.log.kernel("spilling").text("built_by") == "thread");
    CHECK(run.notes("no_worker").size() == 1);
    CHECK(run.err.empty());
}

TEST_CASE("without a worker, kernels that are never launched get their verdict too") {
    const Run run = scenario(without_worker("/absent"), [](App& app) { app.mixed_kernel(); });
    CHECK(run.log.verdict("spilling") == "rebuilt/spills_less");
}

TEST_CASE("without a worker, an application that may not wait gets only what the cache has") {
    const TempDir dir;
    Setup setup = without_worker("/absent", "rebuild.wait=never");
    setup.env["ZESHIM_CACHE_DIR"] = dir.path();
    const auto launch_when_ready = [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        app.finish_searches();
        app.launch(kernel);
        CHECK(app.compiles() == 1);
    };
    CHECK(scenario(setup, launch_when_ready).log.verdict("spilling") == "skipped/no_worker");
    scenario({.env = {{"ZESHIM_CACHE_DIR", dir.path()}}}, launch_spilling);
    CHECK(scenario(setup, launch_when_ready).log.launches("spilling").sum("rebuilt_launches") == 1);
}

TEST_CASE("a worker gets the variables as the application's driver and compiler read them") {
    scenario({.env = {{"DriverKey", "first"}, {"IGC_Key", "first"}}}, [](App& app) {
        for (const char* name : {"DriverKey", "IGC_Key"}) setenv(name, "second", 1);
        ze_module_handle_t module = app.build(mixed_module());
        for (const char* name : {"DriverKey", "IGC_Key"}) setenv(name, "third", 1);
        app.workers.hold = true;
        app.kernel(module, "spilling");
        REQUIRE(eventually([&] { return app.workers.held == 1; }));
        const std::string variables =
            read_file(fmt::format("/proc/{}/environ", app.workers.latest_pid.load()));
        CHECK(contains(variables, "DriverKey=first"));
        CHECK(contains(variables, "IGC_Key=second"));
        CHECK(!contains(variables, "LD_PRELOAD"));
        app.finish_searches();
    });
}

}  // namespace zeshim::test
