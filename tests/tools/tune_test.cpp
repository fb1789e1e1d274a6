// `zeshim tune` against the fake driver's clock.

#include <csignal>

#include "cli/commands/tune/whole_program.hpp"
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

std::size_t racing_runs(const Outcome& outcome) {
    return std::ranges::count_if(
        lines(outcome.err), [](const std::string& line) { return contains(line, "cures ..."); });
}

}  // namespace

TEST_CASE("the whole program's times are called different only beyond their noise") {
    const std::vector<std::string> text = cli::comparison_text({{"the rules", {10, 11, 12, 13, 14}},
                                                                {"slow", {20, 22, 24, 26, 28}},
                                                                {"near", {13, 14, 15, 16, 17}},
                                                                {"fast", {7, 7.5, 8, 8.5, 9}}});
    CHECK(text.at(0) == "With the rules the whole program takes 12.00 s (10.00 s - 14.00 s).");
    CHECK(text.at(1) == "With slow it takes 24.00 s (20.00 s - 28.00 s): the rules save 50.0%.");
    CHECK(text.at(2).ends_with("these runs cannot tell the two apart."));
    CHECK(text.at(3).ends_with("the rules are SLOWER, by 50.0%."));
}

TEST_CASE_METHOD(Tuner, "tune finds each kernel's fastest build, and its file brings them about") {
    const Arguments all = app({"0", "helped", "slowed", "indifferent", "wide", "tiled", "healthy"});
    const Outcome outcome = tune(all);
    CHECK(outcome.status == 0);
    CHECK(has_line(outcome, {"slowed", "original", "% less time than grf256"}));
    CHECK(has_line(outcome, {"grf256", "inconclusive"}));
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

TEST_CASE_METHOD(Tuner, "one race is enough for kernels that are launched often") {
    const Arguments all = app({"0", "helped", "slowed", "indifferent", "wide", "tiled", "healthy"});
    const Arguments often = joined({"env", "LAUNCHES=400"}, all);
    for (int again = 0; again < 2; ++again) {
        const Outcome outcome = tune(often);
        CHECK(racing_runs(outcome) == 1);
        CHECK(has_line(outcome, {"slowed", "original", "33% less time than grf256"}));
        CHECK(has_line(outcome, {"grf256", "inconclusive"}));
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
    CHECK(racing_runs(outcome) > 1);
    CHECK(racing_runs(outcome) < 10);
}

TEST_CASE_METHOD(Tuner,
                 "tune ends by timing the whole program in turns, under policies that differ") {
    const Outcome outcome = tune(app({"0", "helped"}), {"--log-dir", "kept"});
    std::string order;
    for (const std::string& line : lines(outcome.err)) {
        if (contains(line, "round")) order += contains(line, "the rules") ? 'A' : 'B';
    }
    CHECK(order == "ABBAABBAAB");
    CHECK(has_line(outcome, {"With no rebuild it takes"}));
    CHECK(contains(rules(), "# With the rules the whole program takes"));
    CHECK(read_logs(dir / "kept").launches("helped").sum("launches") >= 2 * order.size());
    CHECK(
        has_line(tune(app({"0", "helped", "slowed"})), {"With the configuration alone it takes"}));
}

TEST_CASE_METHOD(Tuner, "tune writes a rule by launch size, and one for launches that fit") {
    const Outcome outcome =
        tune(through_shell(R"(LAUNCHES=60 "$@" crossing && GROUPS_EACH=8 "$@" slowed)", {"0"}));
    CHECK(has_line(outcome, {"slowed", "grf256", "fits the device"}));
    CHECK(contains(rules(), "rebuild.use = \"grf256, original from 131072\""));
    const Outcome ruled = zeshim(joined({"run", "--config", tuned_file, "--log-dir", "ruled", "--"},
                                        app({"0", "crossing"})));
    CHECK(contains(ruled.err, "rebuilt: grf256, original from 131072"));
    CHECK(read_logs(dir / "ruled").launches("crossing").sum("rebuilt_launches") == 2);
}

TEST_CASE_METHOD(Tuner, "a gain counts only beyond the noise and the least gain") {
    CHECK(has_line(tune(app({"0", "slightly_helped"})), {"grf256", "5% less time than original"}));
    CHECK(tune(app({"0", "slightly_helped"}), {"--min-gain", "6"}).status == 1);

    const Outcome noisy = tune(app({"30", "indifferent"}), {"--min-gain", "0"});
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
    CHECK(has_line(outcome, {"Left out", "all cures"}));
    CHECK(contains(outcome.err, "exited with status 1\n  tiled: "));
    CHECK(contains(rules(), "rebuild.use = \"original\""));
    CHECK_FALSE(contains(outcome.out, "slm"));

    const Outcome none = tune(through_shell(R"(! "$@" | grep "256 registers")", {"0", "helped"}));
    CHECK(none.status == 1);
    CHECK_FALSE(contains(rules(), "[[rule]]"));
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
