// A log outlasts a full disk and other runs' pruning, or says what it has lost.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

std::string own_log() { return list_files(std::getenv("ZESHIM_LOG_DIR")).at(0); }

void limit_files_to(rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
}

void run_named(App& app, const std::string& name) { app.run_kernel(spirv_with({name}), name); }

// As many runs as the default folder keeps, all later than any file there.
void add_later_runs(const std::string& folder) {
    for (int i = 0; i < 100; ++i) {
        const std::string path = fmt::format("{}/later-{}.host.1.jsonl", folder, i);
        write_file(path, "");
        const timespec later{time(nullptr) + 60 + i};
        const std::array times{later, later};
        REQUIRE(utimensat(AT_FDCWD, path.c_str(), times.data(), 0) == 0);
    }
}

}  // namespace

TEST_CASE("a log that cannot be written for a while loses nothing") {
    const rlim_t room = GENERATE(0, 1000);
    const Run run = scenario({.settings = "cache.enabled=false"}, [&](App& app) {
        run_named(app, "before");
        limit_files_to(read_file(own_log()).size() + room);
        for (const char* name : {"one", "two", "three"}) run_named(app, name);
        CHECK(read_file(own_log()).ends_with('}'));

        limit_files_to(RLIM_INFINITY);
        CHECK(eventually([] { return contains(read_file(own_log()), "three"); }));
    });
    CHECK(run.log.of_type("kernel").size() == 4);
    CHECK(run.log.of_type("launches").sum("launches") == 4);
    CHECK(run.log.of_type("note").empty());
    CHECK(run.log.of_type("exit").size() == 1);
    CHECK(lines(run.err).size() == 1);
}

TEST_CASE("a log that could not be created starts once it can") {
    const TempDir dir;
    const std::string obstacle = dir.write("logs", "");
    scenario({.env = {{"ZESHIM_LOG_DIR", obstacle + "/below"}}}, [&](App& app) {
        run_named(app, "early");
        REQUIRE(unlink(obstacle.c_str()) == 0);
    });
    const Records log = read_logs(obstacle);
    CHECK(log.at(0).text("type") == "process");
    CHECK(log.launches("early").sum("launches") == 1);
    CHECK(log.verdict("early") == "healthy/no_spill");
}

TEST_CASE("a log says how many records found no room in memory either") {
    constexpr std::uint64_t kernels = 150;
    const TempDir dir;
    scenario({.env = {{"ZESHIM_LOG_DIR", dir.path()}}}, [](App& app) {
        limit_files_to(read_file(own_log()).size());
        for (std::uint64_t i = 0; i < kernels; ++i) {
            const std::string name = fmt::format("{}{}", std::string(40'000, 'k'), i);
            app.kernel(app.build(spirv_with({name})), name);
        }
        limit_files_to(RLIM_INFINITY);
    });
    const Records log = read_logs(dir.path());
    const std::uint64_t lost = std::stoul(log.where("reason", "log_gap").only().text("detail"));
    CHECK(lost > 0);
    CHECK(log.of_type("kernel").size() + log.of_type("module").size() + log.of_type("span").size() +
              lost ==
          3 * kernels);
}

TEST_CASE("a log that is removed or emptied starts anew, and says so") {
    const bool removed = GENERATE(true, false);
    const Run run = scenario({}, [&](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        REQUIRE((removed ? unlink(own_log().c_str()) : truncate(own_log().c_str(), 0)) == 0);
        app.launch(kernel);
    });
    CHECK(run.log.at(0).text("type") == "process");
    CHECK(run.notes("log_gap").size() == 1);
    CHECK(run.log.launches("spilling").sum("launches") == 1);
}

TEST_CASE("pruning spares the log of a run that is still going, and takes it once that has ended") {
    const TempDir state;
    const std::string folder = state / "zeshim/logs";
    const auto environment = [&](const std::string& run) {
        return Environment{
            {"XDG_STATE_HOME", state.path()}, {"ZESHIM_LOG_DIR", ""}, {"ZESHIM_RUN_ID", run}};
    };
    const auto start_another_run = [&](const std::string& run) {
        run_ok({{FAKE_APP, "k"}, merged(shim_environment(state), environment(run))});
    };
    scenario({.env = environment("long")}, [&](App& app) {
        launch_spilling(app);
        add_later_runs(folder);
        start_another_run("short");
        CHECK_FALSE(exists(folder + "/later-0.host.1.jsonl"));
    });
    CHECK(read_logs(folder).where("run", "long").verdict("spilling") == "rebuilt/spills_less");
    start_another_run("last");
    CHECK(read_logs(folder).where("run", "long").empty());
    CHECK(list_files(folder).size() == 100);
}

}  // namespace zeshim::test
