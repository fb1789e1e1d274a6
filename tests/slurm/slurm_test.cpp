// Jobs under real Slurm, on the system's driver, which every user can read.
#include <catch2/catch_test_macros.hpp>
#include <filesystem>

#include "tests/slurm/cluster.hpp"
#include "tests/support/log.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

std::string run_solver() { return "bin/zeshim run --simulate dg2 --log-dir "; }
constexpr const char* solver =
    " -- bin/solver module=demo.spv run=gemm_tile run=attention_row execute";

struct Site : Cluster {
    Site() {
        require_stack(StackKind::old);
        make_dirs(dir / "bin");
        make_dirs(dir / "lib");
        std::filesystem::copy_file(zeshim_command(), dir / "bin/zeshim");
        std::filesystem::copy_file(shim_library(), dir / "lib/libzeshim.so");
        std::filesystem::copy_file(build_path("bin/client_linked"), dir / "bin/solver");
        std::filesystem::copy_file(kernel_file("demo"), dir / "demo.spv");
        run_ok(command({"chmod", "-R", "a+rX", "bin", "lib", "demo.spv"}));
    }

    [[nodiscard]] Json report(const Arguments& arguments) const {
        return Json::parse(
            run_ok(command(joined({"bin/zeshim", "report", "--format", "json"}, arguments))).out);
    }

    [[nodiscard]] std::string output_of(const std::string& job) const {
        return read_file(dir / ("slurm-" + job + ".out"));
    }
};

void check_ranks_merge(const Site& site) {
    const std::string job = site.submit(
        {"-N", "3", "-n", "6"}, "srun " + run_solver() + "ranks" + solver + "\nsrun -N 1 -n 2 " +
                                    run_solver() + "ranks" + solver);
    const std::string state = site.final_state(job);
    INFO(site.output_of(job));
    REQUIRE(state == "COMPLETED");
    CHECK(
        contains(site.output_of(job), "all ranks: zeshim report ranks --run slurm-" + job + "-0"));
    const Json first = site.report({"ranks", "--run", "slurm-" + job + "-0"});
    CHECK(first.text("ranks") == "0-5");
    CHECK(first["totals"].number("rebuilt") == 2);
    CHECK(first["totals"].number("launches") == 12);
    CHECK(first["disagreements"].items().empty());
    CHECK(site.report({"ranks", "--run", "latest"}).text("ranks") == "0-1");
}

void check_array_prepares_for_guest(const Site& site) {
    const std::string job =
        site.submit({"--array", "1-3", "-o", "array.out", "--open-mode", "append"},
                    "umask 077\nbin/zeshim prepare demo.spv --device dg2 --cache site --shard "
                    "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT");
    const std::string state = site.final_state(job);
    INFO(read_file(site.dir / "array.out"));
    REQUIRE(state == "COMPLETED");
    const Environment settings{{"ZESHIM_SET", "cache.shared=" + site.dir / "site"},
                               {"ZESHIM_WORKER", "/nonexistent"}};
    const Outcome outcome = run_ok(site.as_guest(
        {"sh", "-c", "srun -N 3 -n 3 " + run_solver() + "guest/logs" + solver}, settings));
    const Records log = read_logs(site.dir / "guest/logs");
    INFO(outcome << log);
    CHECK(log.of_type("kernel").where("shared_cache", site.dir / "site").size() == 6);
    CHECK(log.of_type("launches").sum("rebuilt_launches") == 6);
    CHECK(log.of_type("note").empty());
}

// The limit has room for the program and its workers, but not for a second copy of the program.
void check_memory_is_counted_once(const Site& site) {
    const Outcome outcome =
        run(site.command({"sh", "-c",
                          "srun --mem 2900 " + run_solver() +
                              "memory --set cache.enabled=false"
                              " -- bin/solver ballast=1500 module=demo.spv run=gemm_tile "
                              "run=attention_row run=reaction_rates"}));
    INFO(outcome);
    CHECK(outcome.status == 0);
    CHECK(read_logs(site.dir / "memory").of_type("kernel").where("built_by", "worker").size() == 3);
    // The limit is really enforced.
    const Outcome greedy = run(site.command(
        {"sh", "-c", "srun --mem 200 " + run_solver() + "greedy -- bin/solver ballast=400 pause"}));
    INFO(greedy);
    CHECK(contains(greedy.err, "memory limit"));
}

void check_log_survives_time_limit(const Site& site, const std::string& job) {
    const std::string state = site.final_state(job);
    INFO(site.output_of(job));
    REQUIRE(state == "TIMEOUT");
    const Json report = site.report({"cut"});
    INFO(report);
    CHECK(report.text("ranks") == "0-1");
    CHECK(report["totals"].number("launches") == 2);
    CHECK(report["incomplete"].items().at(0).text("reason") == "no_exit");
    CHECK(run(site.command({"bin/zeshim", "check", "cut", "--require-complete"})).status == 1);
}

// Slurm's shortest time limit is a minute, so the other jobs run while that one waits.
TEST_CASE("jobs under Slurm") {
    const Site site;
    const std::string limited = site.submit({"--time", "1", "-N", "2", "-n", "2"},
                                            "srun " + run_solver() +
                                                "cut --set rebuild.use=original -- bin/solver "
                                                "module=demo.spv run=scale_vector execute pause");
    check_ranks_merge(site);
    check_array_prepares_for_guest(site);
    check_memory_is_counted_once(site);
    check_log_survives_time_limit(site, limited);
}

}  // namespace
}  // namespace zeshim::test
