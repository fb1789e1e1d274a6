// `zeshim tune` against the fake driver's clock.
#include <cmath>
#include <csignal>

#include "cli/commands/tune/contest.hpp"
#include "tests/support/log.hpp"
#include "tests/tools/user.hpp"

namespace zeshim::test {
namespace {

constexpr const char* tuned_file = "zeshim-tuned.toml";

Arguments app(const Arguments& arguments) {
    return joined({build_path("bin/tuned_app")}, arguments);
}

// The application is "$@" to the script.
Arguments through_shell(const std::string& script, const Arguments& arguments) {
    return joined({"sh", "-c", script, "sh"}, app(arguments));
}

struct Tuner : User {
    Outcome tune(const Arguments& application, const Arguments& flags = {}) const {
        return zeshim(
            joined(joined({"tune", "--repeat", "5"}, flags), joined({"--"}, application)));
    }

    // What the application gets from the file that was written.
    Outcome run_tuned(const Arguments& application) const {
        return zeshim(joined({"run", "-q", "--config", tuned_file, "--"}, application));
    }

    std::string rules() const { return read_file(dir / tuned_file); }
};

cli::TunedKernel timed(const std::vector<std::vector<double>>& times) {
    cli::TunedKernel kernel;
    for (const std::vector<double>& each : times) kernel.contenders.push_back({.times_ns = each});
    return kernel;
}

}  // namespace

TEST_CASE("the chance of luck agrees with the published Mann-Whitney tables") {
    const auto one_in = [](std::vector<double> fast, std::vector<double> slow) {
        return std::round(100 /
                          chance_of_luck(std::vector{Stratum{std::move(fast), std::move(slow)}})) /
               100;
    };
    CHECK(one_in({1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}) == 252);
    CHECK(one_in({1, 2, 3, 4, 8.5}, {6, 7, 8, 9, 10}) == 36);  // U = 3: 7 of 252 orders
    CHECK(one_in({1, 2, 5}, {3, 4, 6, 7}) == 8.75);            // U = 2: 4 of 35
    CHECK(one_in({5, 5, 5}, {5, 5, 5}) == 1);
    CHECK(one_in({}, {1, 2}) == 1);
}

TEST_CASE("times are ranked only within their stratum") {
    // Each stratum has 6 orders, and 3 of their 36 pairs have one upset or none.
    const std::vector<Stratum> drifting{{{1, 2}, {3, 4}}, {{11, 13}, {12, 14}}};
    CHECK(std::round(36 * chance_of_luck(drifting)) == 3);
    CHECK(std::round(gain_percent(std::vector<Stratum>{{{1}, {2}}, {{98}, {98}}})) == 1);
}

TEST_CASE("a tie goes to the simpler build, and a win over a third one makes no rule") {
    const std::vector<double> slow{100, 101, 102, 103, 104};
    const cli::TunedKernel tie = timed({slow, {50, 51, 52, 53, 54}, {47, 48, 49, 50, 51}});
    CHECK(cli::judge(tie, 2).winner == &tie.contenders[1]);
    CHECK(cli::judge(timed({slow, slow, {200, 201, 202, 203, 204}}), 2).winner == nullptr);
    CHECK(cli::judge(timed({slow, {50, 51, 52}}), 2).winner == nullptr);
}

TEST_CASE_METHOD(Tuner, "tune finds each kernel's fastest build, and its file brings them about") {
    const Arguments all = app({"3", "helped", "slowed", "indifferent", "wide", "tiled", "healthy"});
    const Outcome outcome = tune(all);
    CHECK(outcome.status == 0);
    CHECK(has_line(outcome, {"slowed", "original", "% less time than grf256"}));
    CHECK(has_line(outcome, {"indifferent", "inconclusive"}));
    CHECK(has_line(outcome, {"Wrote 4 rules"}));
    CHECK_FALSE(contains(outcome.out, "healthy"));
    CHECK(contains(rules(), "group sizes seen: 32x1x1, 64x1x1"));
    CHECK(zeshim({"config", "check", tuned_file}).out == "zeshim-tuned.toml: valid, 4 rules\n");

    CHECK(run_tuned(all).out ==
          "helped: 256 registers, SIMD16, private memory\n"
          "slowed: 128 registers, SIMD16, private memory\n"
          "indifferent: 256 registers, SIMD16, private memory\n"
          "wide: 256 registers, SIMD16, private memory\n"
          "tiled: 128 registers, SIMD16, local memory\n"
          "healthy: 128 registers, SIMD16, private memory\n");
}

TEST_CASE_METHOD(Tuner, "one run is enough for kernels that are launched often") {
    const Arguments all = app({"0", "helped", "slowed", "indifferent", "wide", "tiled", "healthy"});
    const Arguments often = joined({"env", "LAUNCHES=400"}, all);
    for (int again = 0; again < 2; ++again) {
        const Outcome outcome = tune(often);
        CHECK(lines(outcome.err).size() == 1);
        CHECK(has_line(outcome, {"slowed", "original", "33% less time than grf256"}));
        CHECK(has_line(outcome, {"indifferent", "inconclusive"}));
        CHECK(has_line(outcome, {"Wrote 4 rules"}));
    }
    CHECK(contains(rules(), "grf256: spill 0, 500.0 us a launch (500.0 us - 500.0 us over "));
    CHECK(run_tuned(all).out ==
          "helped: 256 registers, SIMD16, private memory\n"
          "slowed: 128 registers, SIMD16, private memory\n"
          "indifferent: 256 registers, SIMD16, private memory\n"
          "wide: 256 registers, SIMD16, private memory\n"
          "tiled: 128 registers, SIMD16, local memory\n"
          "healthy: 128 registers, SIMD16, private memory\n");
    CHECK(tune(joined({"env", "LAUNCHES=100"}, app({"0", "slightly_helped"})), {"--min-gain", "6"})
              .status == 1);
}

TEST_CASE_METHOD(Tuner, "beside a kernel that is launched often, a rare one gets repeated runs") {
    const Outcome outcome =
        tune(through_shell(R"(LAUNCHES=100 "$@" slowed && "$@" helped)", {"0"}));
    CHECK(has_line(outcome, {"Wrote 2 rules"}));
    CHECK(contains(rules(), " over 5 runs)"));
    CHECK(contains(rules(), " launches)"));
}

TEST_CASE_METHOD(Tuner, "tune interleaves the policies, and repeats only those that differ") {
    std::string order;
    for (const std::string& line : lines(tune(app({"0", "helped"}), {"--log-dir", "kept"}).err)) {
        if (contains(line, "round")) order += contains(line, "original") ? 'A' : 'B';
    }
    CHECK(order == "ABBAABBAAB");
    CHECK(read_logs(dir / "kept").launches("helped").sum("timed_launches") >= 2 * order.size());
}

TEST_CASE_METHOD(Tuner, "a gain counts only beyond the noise and the least gain") {
    CHECK(has_line(tune(app({"0", "slightly_helped"})), {"grf256", "5% less time than original"}));
    CHECK(tune(app({"0", "slightly_helped"}), {"--min-gain", "6"}).status == 1);

    const Outcome noisy = tune(app({"30", "slightly_helped"}), {"--min-gain", "0"});
    CHECK(noisy.status == 1);
    CHECK(has_line(noisy, {"The result is inconclusive"}));
    CHECK(zeshim({"config", "check", tuned_file}).out == "zeshim-tuned.toml: valid\n");
}

TEST_CASE_METHOD(Tuner, "a rule hits its own kernel alone, whatever the name holds") {
    const std::string odd = "a\"b\\[0]\n[[rule]]\x1b[2Jé";
    const Arguments all = app({"0", "slowed=k*", "indifferent=kernel", "slowed=" + odd,
                               "slowed=twin", "indifferent=twin"});
    const Outcome outcome = tune(all);
    CHECK(has_line(outcome, {"Wrote 3 rules"}));
    CHECK_FALSE(contains(outcome.out + rules(), "\x1b"));
    const std::vector<std::string> ran = lines(run_tuned(all).out);
    CHECK(ran.size() == 5);
    for (const std::string& line : ran) {
        CHECK(contains(line, line.starts_with("slowed") ? "128 registers" : "256 registers"));
    }
}

TEST_CASE_METHOD(Tuner, "tune measures on top of the user's configuration") {
    dir.write("mine.toml",
              "mode = 'observe'\nmax_group_size = 128\n"
              "[[rule]]\nmatch.kernel = 'helped'\nregisters.forbid = 256\n");
    const Outcome outcome = tune(app({"0", "helped", "tiled"}), {"--config", "mine.toml"});
    CHECK(has_line(outcome, {"helped", "no other build"}));
    CHECK(has_line(outcome, {"slm", "70% less time"}));
    CHECK(contains(rules(), "max_group_size = 128"));
}

TEST_CASE_METHOD(Tuner, "a policy under which the application fails gives no rule") {
    const Outcome outcome = tune(through_shell(R"(! "$@" | grep "local memory")", {"0", "tiled"}));
    CHECK(has_line(outcome, {"Left out", "slm"}));
    CHECK(contains(outcome.err, "exited with status 1\n  tiled: 128 registers"));
    CHECK_FALSE(contains(rules(), "rebuild.use = \"slm\""));
    CHECK_FALSE(contains(outcome.out, "sched"));
}

TEST_CASE_METHOD(Tuner, "every run reads a redirected file from its start") {
    dir.write("input", "helped\n");
    const std::string script = R"("$0" tune -- sh -c 'read kind && "$0" 0 $kind' "$1" <input)";
    Command shell = command({});
    shell.argv = {"sh", "-c", script, zeshim_command(), build_path("bin/tuned_app")};
    CHECK(has_line(run(shell), {"Wrote 1 rule"}));
}

TEST_CASE_METHOD(Tuner, "tune refuses what it cannot measure, after one run at most") {
    const auto refuses = [&](const Outcome& outcome, const std::string& cause) {
        UNSCOPED_INFO(outcome);
        return outcome.status == 2 && contains(outcome.err, cause) && !exists(dir / tuned_file) &&
               !contains(outcome.err, "large GRF");
    };
    const Arguments simulated{"env", "NEOReadDebugKeys=1", "SetCommandStreamReceiver=1"};
    CHECK(refuses(tune(joined(simulated, app({"0", "helped"}))), "simulated"));
    CHECK(refuses(tune({"true"}), "no Level Zero call"));
    CHECK(refuses(tune(app({"0"})), "launched no kernel"));
    CHECK(refuses(tune({build_path("bin/zeshim_fake_app"), "k:64:0:0:0"}), "no device time"));
    CHECK(refuses(tune({"false"}), "fails with no kernel rebuilt"));
    CHECK(refuses(tune(app({"0", "helped"}), {"-o", "missing/a.toml"}), "missing/a.toml"));
    CHECK(refuses(zeshim({"tune", "--repeat", "4", "--", "true"}), "--repeat"));
    CHECK(tune({"no-such-program"}).status == 127);
    dir.write("old.toml", "[[rule]]\nmatch.kernel = 'stale'\nmode = 'observe'\n");
    CHECK(refuses(tune({"true"}, {"--config", "old.toml", "-o", "old.toml"}), "is an input too"));
    CHECK(has_line(tune(app({"0", "healthy"}), {"-o", "old.toml"}), {"nothing to tune"}));
    CHECK(!contains(read_file(dir / "old.toml"), "stale"));
}

TEST_CASE_METHOD(Tuner, "an interrupted tune stops, and leaves nothing behind") {
    make_dirs(dir / "tmp");
    Process process(command({"tune", "--", "sh", "-c", "kill -TERM $PPID & exec sleep 60"},
                            {{"TMPDIR", dir / "tmp"}}));
    CHECK(process.wait().signal == SIGTERM);
    CHECK(list_files(dir.path()).empty());
}

}  // namespace zeshim::test
