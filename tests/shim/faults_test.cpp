#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/shim/allocations.hpp"
#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

Setup every_policy(Profile profile) {
    return {.config =
                "timing.enabled = true\n"
                "[[rule]]\nmatch.kernel = \"stateful\"\nmax_group_size = 64\n",
            .profile = profile,
            .prepare = [](Script& script) { script.kernels["stateful"] = spills(64, 0); }};
}

// Reaches a sibling, the fallback, a kernel with state and the timing of both kinds of list.
void use_every_policy(App& app) {
    ze_kernel_handle_t kernel = app.mixed_kernel();
    ze_event_handle_t done = app.event();
    for (const int items : {64, 1024, 32}) {
        check(app.ze.set_argument(kernel, 2, sizeof items, &items), "zeKernelSetArgumentValue");
        check(app.ze.set_global_offset(kernel, items, 0, 0), "zeKernelSetGlobalOffsetExp");
        app.launch(kernel, items);
    }
    const ze_group_count_t many{200, 1, 1};
    check(app.ze.launch_cooperative(app.list, kernel, &many, done, 0, nullptr),
          "zeCommandListAppendLaunchCooperativeKernel");
    check(app.ze.event_synchronize(done, UINT64_MAX), "zeEventHostSynchronize");

    app.list = app.regular_list();
    app.launch(app.kernel(app.build(build_spirv({.kernels = {{"stateful"}}, .variable = "v"})),
                          "stateful"));
    app.execute(app.list);
}

// Fails the driver call with this number, and says in the transcript what the application saw.
void use_with_failing_call(App& app, int failing) {
    int calls = 0;
    std::string failed;
    app.script.before_call = [&](std::string_view call) {
        // What the driver will not destroy cannot but leak.
        if (call.ends_with("Destroy") || ++calls != failing) return ZE_RESULT_SUCCESS;
        failed = call;
        return ZE_RESULT_ERROR_UNKNOWN;
    };
    try {
        use_every_policy(app);
        app.transcript = failed.empty() ? "none failed\n" : "absorbed\n";
    } catch (const std::runtime_error& error) {
        CHECK(error.what() == failed + " gave 0x7ffffffe");
        app.transcript = failed + "\n";
    }
    app.script.before_call = nullptr;
}

// How often a failure of each call reached the application.
std::map<std::string, int> fail_each_call(const Setup& setup, const std::string& launches) {
    std::map<std::string, int> outcomes;
    const int stride = setup.bare || SAMPLE_STRIDE == 1 ? 1 : 5;
    for (int failing = 1; !outcomes.contains("none failed"); failing += stride) {
        CAPTURE(failing);
        const Run run = scenario(setup, [&](App& app) { use_with_failing_call(app, failing); });
        const std::string outcome = lines(run.transcript).at(0);
        if (outcome == "absorbed") CHECK(run.transcript == "absorbed\n" + launches);
        ++outcomes[outcome];
    }
    return outcomes;
}

void rebuild_three_modules(App& app) {
    for (const char* flags : {"-DA", "-DB", "-DC"}) {
        CHECK(app.run_kernel(mixed_module(), "spilling", flags).registers == 256);
    }
}

}  // namespace

TEST_CASE("a failed driver call reaches the application only if it was the application's") {
    Setup setup = every_policy(GENERATE(Profile::old, Profile::current));
    CAPTURE(setup.profile);
    const std::string launches = same_as_bare(setup, use_every_policy).transcript;
    auto with_shim = fail_each_call(setup, launches);
    setup.bare = true;
    auto bare = fail_each_call(setup, launches);
    CHECK(with_shim["absorbed"] > (SAMPLE_STRIDE == 1 ? 20 : 2));
    with_shim.erase("absorbed");
    for (const auto& outcome : with_shim) {
        CAPTURE(outcome.first);
        CHECK(outcome.second <= bare[outcome.first]);
    }
}

TEST_CASE("the application does not notice any failed allocation of the shim") {
    const Setup healthy = every_policy(Profile::current);
    const std::string launches = same_as_bare(healthy, use_every_policy).transcript;
    // Sanitizers make each of the many processes twenty times slower, so they get a sample.
    for (std::uint64_t failing = 1;; failing += SAMPLE_STRIDE) {
        CAPTURE(failing);
        Setup setup = healthy;
        setup.prepare = [&](Script& script) {
            healthy.prepare(script);
            watch_shim_allocations(failing);
        };
        const Run run = scenario(setup, [&](App& app) {
            use_every_policy(app);
            app.destroy(app.list);
            if (shim_allocations() < failing) app.transcript = "none failed\n";
        });
        if (run.transcript == "none failed\n" + launches) {
            CHECK(failing > 100);
            break;
        }
        REQUIRE(run.transcript == launches);
    }
}

TEST_CASE("a launch allocates nothing") {
    scenario({.profile = Profile::old}, [](App& app) {
        const std::array kernels{app.mixed_kernel(), app.mixed_kernel("healthy")};
        const auto launch_all = [&](std::uint32_t items) {
            for (ze_kernel_handle_t kernel : kernels) {
                std::size_t value = items;
                std::array<void*, 3> arguments{&value, &value, &value};
                check(app.ze.set_argument(kernel, 1, value, nullptr));
                app.launch(kernel, items);
                check(app.ze.launch_with_arguments(app.list, kernel, one_group, {items, 1, 1},
                                                   arguments.data(), nullptr, nullptr, 0, nullptr));
            }
        };
        // Until the further searches for large groups are used up.
        for (const std::uint32_t items : {1, 1021, 1021, 1022, 1022, 1023, 1023}) launch_all(items);
        // The log's thread allocates whenever its timer says so.
        static thread_local int on_this_thread = 0;
        on_shim_allocation([] { ++on_this_thread; });
        for (std::uint32_t items = 1; items <= 1024; items += 11) launch_all(items);
        CHECK(on_this_thread == 0);
        app.mixed_kernel();
        CHECK(on_this_thread > 0);
    });
}

TEST_CASE("a log or cache folder that cannot be used costs one warning") {
    const TempDir dir;
    const std::string variable = GENERATE("ZESHIM_LOG_DIR", "ZESHIM_CACHE_DIR");
    // Nobody can write in /proc, not even root.
    const std::string folder = GENERATE_REF(dir.write("file", "") + "/below", std::string("/proc"));
    CAPTURE(variable, folder);
    const Run run = scenario({.env = {{variable, folder}}}, rebuild_three_modules);
    INFO(run.err);
    CHECK(lines(run.err).size() == 1);
    CHECK(run.err.starts_with("zeshim: "));
}

TEST_CASE("without a home the application still gets its rebuild") {
    const Run run =
        scenario({.env = {{"HOME", ""}, {"ZESHIM_LOG_DIR", ""}, {"ZESHIM_CACHE_DIR", ""}}},
                 rebuild_three_modules);
    CHECK(lines(run.err).size() <= 2);
}

TEST_CASE("a full disk costs one warning for the log and one for the cache") {
    const Run run = scenario({}, [](App& app) {
        const rlimit small_files{900, 900};
        setrlimit(RLIMIT_FSIZE, &small_files);
        // The limit holds for a worker's input too, so these run their originals.
        for (const char* flags : {"-DA", "-DB", "-DC"})
            app.run_kernel(mixed_module(), "spilling", flags);
        app.record.launches.clear();
    });
    INFO(run.err);
    CHECK(lines(run.err).size() == 2);
}

TEST_CASE("logs and cache are private whatever the umask") {
    const TempDir dir;
    scenario({.env = {{"ZESHIM_LOG_DIR", dir / "a/logs"}, {"ZESHIM_CACHE_DIR", dir / "a/cache"}},
              .prepare = [](Script&) { umask(0); }},
             rebuild_three_modules);
    const Strings files = list_files(dir / "a");
    CHECK(files.size() >= 4);
    for (const std::string& path : joined(files, {dir / "a/logs", dir / "a/cache"})) {
        struct stat status {};
        stat(path.c_str(), &status);
        CAPTURE(path);
        CHECK((status.st_mode & 077) == 0);
    }
}

TEST_CASE("a symbolic link in place of the log file is not followed") {
    const TempDir dir;
    const std::string target = dir.write("target", "precious");
    make_dirs(dir / "logs");
    const auto plant_link = [&](Script&) {
        std::array<char, 256> host{};
        gethostname(host.data(), host.size());
        const std::string name = fmt::format("logs/run.{}.{}.jsonl", host.data(), getpid());
        REQUIRE(symlink(target.c_str(), (dir / name).c_str()) == 0);
    };
    scenario({.env = {{"ZESHIM_LOG_DIR", dir / "logs"}, {"ZESHIM_RUN_ID", "run"}},
              .prepare = plant_link},
             rebuild_three_modules);
    CHECK(read_file(target) == "precious");
    // The shim met the link, and took the next name.
    CHECK(list_files(dir / "logs").at(0).ends_with(".1.jsonl"));
}

TEST_CASE("a symbolic link in place of a cache entry is not followed") {
    const TempDir dir;
    const Setup setup{.env = {{"ZESHIM_CACHE_DIR", dir / "cache"}}};
    const std::string target = dir.write("target", "precious");
    scenario(setup, rebuild_three_modules);
    for (const std::string& path : list_files(dir / "cache")) {
        unlink(path.c_str());
        REQUIRE(symlink(target.c_str(), path.c_str()) == 0);
    }
    scenario(setup, rebuild_three_modules);
    CHECK(read_file(target) == "precious");
}

TEST_CASE("the log stops at its size limit, and says so") {
    const TempDir dir;
    scenario({.settings = "log.max_size_mb=1", .env = {{"ZESHIM_LOG_DIR", dir.path()}}},
             [](App& app) {
                 for (int i = 0; i < 150; ++i) {
                     const std::string name = fmt::format("{}{}", std::string(10'000, 'k'), i);
                     app.kernel(app.build(spirv_with({name})), name);
                 }
                 CHECK(app.run_kernel(mixed_module(), "spilling").registers == 256);
             });
    CHECK(read_file(list_files(dir.path()).at(0)).size() <= (1 << 20) + 1024);
    CHECK(read_logs(dir.path()).of_type("note").where("reason", "log_full").size() == 1);
}

}  // namespace zeshim::test
