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

// Returns with two workers in the middle of their builds: the control and the first candidate.
ze_kernel_handle_t start_held_build(App& app) {
    app.workers.hold = true;
    ze_kernel_handle_t kernel = app.mixed_kernel();
    REQUIRE(eventually([&] { return app.workers.held == 2; }));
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

std::string variables_of_worker(const App& app) {
    std::string variables =
        '\n' + read_file(fmt::format("/proc/{}/environ", app.workers.latest_pid.load()));
    std::ranges::replace(variables, '\0', '\n');
    return variables;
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

TEST_CASE("a monitor that adds up processes does not find the application's size in the keeper") {
    scenario({}, [&](App& app) {
        start_held_build(app);
        const std::string status =
            read_file("/proc/" + std::to_string(app.workers.latest_pid) + "/stat");
        const std::string keeper =
            "/proc/" + std::to_string(std::stoi(status.substr(status.rfind(')') + 3)));
        CHECK(read_file(keeper + "/comm") == "zeshim-keeper\n");
        CHECK(eventually([&] { return read_file(keeper + "/statm").starts_with("0 0 "); }));
    });
}

TEST_CASE("a worker that fails at any call costs at most its candidate, and the log says why") {
    const Fault fault = GENERATE(
        take(SAMPLE_STRIDE == 1 ? 5 : 2,
             values({Fault::error, Fault::abort, Fault::crash, Fault::kill, Fault::exit})));
    std::map<std::string, int> verdicts;
    for (int failing = 1; !verdicts.contains("none failed"); ++failing) {
        CAPTURE(fault, failing);
        const Run run =
            scenario({.settings = std::string(untuned) + "rebuild.max_workers=1"}, [&](App& app) {
                app.workers.fault = fault;
                app.workers.failing_call = failing;
                launch_spilling(app);
                app.transcript =
                    app.workers.calls < failing ? "none failed\n" : app.ran().at(0) + '\n';
                app.workers.failing_call = 0;
                CHECK(app.run_kernel(mixed_module(), "spilling", "-DNEXT").registers == 256);
            });
        const Json record = run.log.of_type("kernel").at(0);
        const std::string ran = lines(run.transcript).at(0);
        if (ran != "none failed") CHECK(record.flag("applied") == (ran == "spilling/256"));
        if (fault == Fault::abort && record.text("reason") == "worker_died") {
            CHECK(contains(record.text("detail"), "signal 6: Abort was called"));
        }
        ++verdicts[ran == "none failed" ? ran : record.text("reason")];
    }
    // Another way of building stands in for a control that has failed, but not for a candidate.
    CHECK(verdicts[fault == Fault::error ? "build_failed" : "worker_died"] >= 1);
    CHECK(verdicts["spills_less"] >= 1);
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
    CHECK(run.log.verdict("spilling") == "skipped/timed_out");
    CHECK(run.notes("timed_out").only().text("level") == "warning");
    setup.settings.clear();
    CHECK(scenario(setup, launch_spilling).log.verdict("spilling") == "rebuilt/spills_less");
}

TEST_CASE("a worker's death leaves the next candidate its turn") {
    const TempDir dir;
    Setup setup{.settings = std::string(untuned) + "registers.forbid=[256]",
                .env = {{"ZESHIM_CACHE_DIR", dir.path()}},
                .prepare = [](Script& script) {
                    script.register_sizes = {128, 192, 256};
                    script.kernels["spilling"] = {{.spill = 64, .simd = 32},
                                                  {.registers = 192, .spill = 32, .simd = 32},
                                                  {.required_simd = 16}};
                }};
    scenario(setup, launch_spilling);  // so that the cache has the control
    setup.settings = std::string(untuned) + "large_grf.narrow_simd=true";
    const Run run = scenario(setup, [](App& app) {
        app.workers.hold = true;
        ze_kernel_handle_t kernel = app.mixed_kernel();
        REQUIRE(eventually([&] { return app.workers.held == 1; }));
        kill(app.workers.latest_pid, SIGKILL);
        app.finish_searches();
        app.launch(kernel);
        CHECK(app.record.launches.at(0).simd == 16);
    });
    CHECK(run.log.of_type("candidate").where("outcome", "worker_died").size() == 1);
}

TEST_CASE("where no worker can start, the originals run and one note says so") {
    const std::string program = GENERATE("/absent", "/bin/false", "/etc/passwd");
    const Run run = scenario(without_worker(program), [](App& app) {
        for (const char* flags : {"-DA", "-DB"})
            CHECK(app.run_kernel(mixed_module(), "spilling", flags).registers == 128);
        CHECK(app.compiles() == 2);
    });
    CHECK(run.log.of_type("kernel").where("reason", "no_worker").size() == 2);
    CHECK(run.notes("no_worker").only().text("level") == "warning");
    CHECK(run.err.empty());
}

TEST_CASE("without a worker, an application gets what the cache has") {
    const TempDir dir;
    Setup setup = without_worker("/absent", GENERATE("", "rebuild.wait=never"));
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
    scenario({.env = {{"NEOReadDebugKeys", "1"}, {"DriverKey", "first"}, {"IGC_Key", "first"}}},
             [](App& app) {
                 for (const char* name : {"DriverKey", "IGC_Key"}) setenv(name, "second", 1);
                 ze_module_handle_t module = app.build(mixed_module());
                 for (const char* name : {"DriverKey", "IGC_Key"}) setenv(name, "third", 1);
                 app.workers.hold = true;
                 app.kernel(module, "spilling");
                 REQUIRE(eventually([&] { return app.workers.held == 2; }));
                 const std::string variables = variables_of_worker(app);
                 CHECK(contains(variables, "DriverKey=first"));
                 CHECK(contains(variables, "IGC_Key=second"));
                 CHECK(!contains(variables, "LD_PRELOAD"));
                 app.finish_searches();
             });
}

TEST_CASE("a worker uses no GPU and no tool, creates no kernel, and is the first to be killed") {
    const Strings tools{"ZET_ENABLE_METRICS", "ZET_ENABLE_PROGRAM_DEBUGGING", "PTI_ENABLE"};
    Setup setup{.env = {{"NEO_CACHE_PERSISTENT", "1"}, {"DormantKey", "1"}}};
    for (const std::string& name : tools) setup.env[name] = "0";
    scenario(setup, [&](App& app) {
        ze_kernel_handle_t kernel = start_held_build(app);
        const std::string variables = variables_of_worker(app);
        for (const std::string& name : joined(tools, {"DormantKey", "NEO_CACHE_PERSISTENT=1"}))
            CHECK(!contains(variables, '\n' + name));
        CHECK(contains(variables, "\nNEO_CACHE_PERSISTENT=0\n"));
        CHECK(read_file(fmt::format("/proc/{}/oom_score_adj", app.workers.latest_pid.load())) ==
              "1000\n");
        app.finish_searches();
        app.launch(kernel);
        CHECK(app.ran() == Strings{"spilling/256"});
        CHECK((app.workers.compiles_on_gpu == 0 && app.workers.kernels_created == 0));
    });
}

TEST_CASE("where only a GPU gives the application's code, a worker takes the application's alone") {
    const Setup setup{.settings = "rebuild.max_workers=1",
                      .env = {{"ZE_AFFINITY_MASK", "5,3"}},
                      .prepare = [](Script& script) { script.needs_gpu = true; }};
    scenario(setup, [](App& app) {
        launch_spilling(app);
        CHECK(app.ran() == Strings{"spilling/256"});
        CHECK(app.workers.compiles_on_gpu == 2);
        CHECK(std::string(app.workers.affinity_mask.data()) == "3");
    });
}

}  // namespace zeshim::test
