#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "tests/real/rig.hpp"

using namespace zeshim::test;

namespace {

Arguments one_kernel() { return {module("mixed"), "run=spilling"}; }

bool holds_a_lock(const std::string& cache) {
    for (const std::string& file : list_files(cache)) {
        struct flock lock {
            .l_type = F_WRLCK, .l_whence = SEEK_SET
        };
        const int descriptor = open(file.c_str(), O_RDWR | O_CLOEXEC);
        const bool held = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
        close(descriptor);
        if (held) return true;
    }
    return false;
}

// Storing the original binary takes a lock too. After this, the only lock is that of a build.
void cache_the_original(Rig& rig) { rig.shimmed(one_kernel(), "large_grf.enabled=false"); }

// Stops the process at a moment when it holds the right to build.
bool stop_in_mid_build(const Process& process, const std::string& cache) {
    for (int attempt = 0; attempt < 20000; ++attempt) {
        process.send(SIGSTOP);
        if (holds_a_lock(cache)) return true;
        process.send(SIGCONT);
        usleep(2000);
    }
    return false;
}

}  // namespace

TEST_CASE("a second run loads the rebuilt kernel from the cache") {
    const StackKind kind = GENERATE(StackKind::current, StackKind::old);
    Rig rig(kind, "dg2");
    CAPTURE(rig.stack.name);
    const Trial cold = rig.shimmed(one_kernel());
    CHECK(cold.log.kernel("spilling").text("cache") == "miss");
    const Trial warm = rig.shimmed(one_kernel());
    CHECK(warm.log.kernel("spilling").text("cache") == "hit");
    CHECK(warm.log.launches("spilling").sum("rebuilt_launches") == 1);
    CHECK(warm.out == cold.out);
}

TEST_CASE("another device, driver or build option misses the cache") {
    Rig rig(StackKind::current, "dg2");
    const auto lookup = [&](const Arguments& steps) {
        return rig.shimmed(steps).log.kernel("spilling").text("cache");
    };
    lookup(one_kernel());
    CHECK(lookup(joined({"flags=-cl-mad-enable"}, one_kernel())) == "miss");
    rig.device = "bmg";
    CHECK(lookup(one_kernel()) == "miss");
    rig.device = "dg2";
    CHECK(lookup(one_kernel()) == "hit");
    rig.stack = require_stack(StackKind::old);
    CHECK(lookup(one_kernel()) == "miss");
}

TEST_CASE("a build with debug information is found in every later run") {
    Rig rig(StackKind::current, "bmg");
    const Arguments steps = joined({"flags=-g"}, one_kernel());
    CHECK(rig.shimmed(steps).log.verdict("spilling") == "rebuilt/spills_less");
    for (int run = 0; run < 12; ++run)
        CHECK(rig.shimmed(steps).log.kernel("spilling").text("cache") == "hit");
}

TEST_CASE("a damaged cache entry is rebuilt") {
    Rig rig(StackKind::current, "bmg");
    rig.shimmed(one_kernel());
    for (const std::string& file : list_files(rig.dir / "cache")) {
        if (!file.ends_with(".entry")) continue;
        std::string content = read_file(file);
        content.at(content.size() / 2) ^= 1;
        write_file(file, content);
    }
    const Trial trial = rig.shimmed(one_kernel());
    CHECK(trial.log.kernel("spilling").text("cache") == "miss");
    CHECK(trial.registers() == Sizes{256});
}

TEST_CASE("eight MPI ranks that start together build each kernel once") {
    Rig rig(StackKind::current, "bmg");
    const Command rank = rig.shimmed_command(
        {module("mixed"), "run=spilling", module("arguments"), "run=all_kinds", "execute"});
    // mpirun itself runs under the shim too, as in a job script that exports LD_PRELOAD.
    Arguments argv{require_tool("mpirun"), "-np", "8", "--oversubscribe", "--bind-to", "none"};
    if (geteuid() == 0) argv.emplace_back("--allow-run-as-root");
    const Environment one_host{{"OMPI_MCA_plm", "isolated"},
                               {"OMPI_MCA_oob_tcp_if_include", "lo"},
                               {"TMPDIR", rig.dir.path()}};
    const Trial trial = rig.trial(run_ok({joined(argv, rank.argv), merged(rank.env, one_host)}));
    INFO(trial << trial.log);

    CHECK(trial.registers() == Sizes(16, 256));
    for (const char* name : {"spilling", "all_kinds"}) {
        const Records records = trial.log.of_type("kernel").where("name", name);
        CHECK(records.where("cache", "miss").size() == 1);
        CHECK(records.where("cache", "hit").size() == 7);
    }
    std::set<std::uint64_t> ranks;
    std::set<std::string> runs;
    for (const Json& process : trial.log.of_type("process")) {
        ranks.insert(process.number("rank"));
        runs.insert(process.text("run"));
    }
    CHECK(ranks.size() == 8);
    CHECK(runs.size() == 1);
}

TEST_CASE("a rank killed in mid-build blocks nobody") {
    Rig rig(StackKind::current, "bmg");
    cache_the_original(rig);
    Process victim(rig.shimmed_command(one_kernel()));
    REQUIRE(stop_in_mid_build(victim, rig.dir / "cache"));

    Process waiting(rig.shimmed_command(one_kernel()));
    waiting.wait_for_output("build log");
    victim.send(SIGKILL);
    CHECK(victim.wait().signal == SIGKILL);

    const Trial trial = rig.trial(waiting.wait());
    INFO(trial);
    CHECK(trial.registers() == Sizes{256});
    CHECK(trial.log.kernel("spilling").text("cache") == "miss");
}

TEST_CASE("a rank stopped in mid-build holds up another for a part of its timeout") {
    Rig rig(StackKind::current, "bmg");
    cache_the_original(rig);
    Process stopped(rig.shimmed_command(one_kernel()));
    REQUIRE(stop_in_mid_build(stopped, rig.dir / "cache"));

    const Trial trial = rig.shimmed(one_kernel(), "rebuild.timeout_seconds=20");
    CHECK(trial.registers() == Sizes{256});
    CHECK(trial.log.of_type("note").only().text("reason") == "rank_stalled");
}

TEST_CASE("a build with injected options is not served to a plain run") {
    Rig rig(StackKind::current, "bmg");
    rig.env[GENERATE("NEO_InjectApiBuildOptions", "NEO_L0_InjectApiBuildOptions")] =
        "-cl-fast-relaxed-math";
    rig.shimmed(one_kernel());
    CHECK(rig.shimmed(one_kernel()).log.kernel("spilling").text("cache") == "hit");
    rig.env.clear();
    CHECK(rig.shimmed(one_kernel()).log.kernel("spilling").text("cache") == "miss");
}
