#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <csignal>

#include "tests/cli/logs.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

std::string fake_app() { return build_path("bin/zeshim_fake_app"); }

Arguments mpirun(const std::string& ranks) {
    return {require_tool("mpirun"), "--allow-run-as-root", "--oversubscribe", "-n", ranks};
}

}  // namespace

TEST_CASE("run keeps the program's output and status, and sums up on stderr") {
    const Sandbox box;
    const Outcome outcome =
        box.zeshim({"run", "--", fake_app(), "--exit", "7", "cured:4096:0", "fine"});
    INFO(outcome);
    CHECK(outcome.status == 7);
    CHECK(outcome.out == "cured registers=256 launches=10\nfine registers=128 launches=10\n");
    CHECK(contains(outcome.err, "2 kernels: 1 spilled, 1 rebuilt, 0 still spill; 20 launches"));
    CHECK(line_with(outcome.err, "cured") ==
          "zeshim: cured 4,096 -> 0 128 -> 256 16 10 rebuilt: grf256");
    CHECK_FALSE(contains(outcome.err, "fine"));

    const std::string hint = line_with(outcome.err, "zeshim report --run ");
    const std::string id = hint.substr(hint.rfind(' ') + 1);
    CHECK(kernel_names(box.json({"report", "--run", id})) == "cured fine");
    CHECK(box.zeshim({"run", "--quiet", "--", fake_app(), "fine"}).err.empty());
}

TEST_CASE("run passes arguments and stdin on untouched") {
    const Sandbox box;
    const Arguments program{
        "sh",     "-c", R"(cat; printf '<%s>' "$@")", "sh", "--quiet", "[a,b]", "", "--",
        "report", "a b"};
    const Arguments start = GENERATE(Arguments{"run", "--"}, Arguments{"run"});
    Command command = box.command(joined(start, program));
    command.input = "input";
    const Outcome outcome = run_ok(command);
    CHECK(outcome.out == "input<--quiet><[a,b]><><--><report><a b>");
    CHECK(outcome.err == "zeshim: no Level Zero call was seen\n");
    CHECK(list_files(box.dir / "logs").empty());
}

TEST_CASE("run dies by the signal that killed the program, after the summary") {
    const Sandbox box;
    const int signal = GENERATE(SIGTERM, SIGKILL);
    const Outcome outcome = box.zeshim({"run", "--", "sh", "-c", R"("$0" k:64:0; kill -$1 $$)",
                                        fake_app(), std::to_string(signal)});
    CHECK(outcome.signal == signal);
    CHECK(contains(outcome.err, "1 rebuilt"));
}

TEST_CASE("run fails as a shell does when the program cannot start") {
    const Sandbox box;
    const Outcome missing = box.zeshim({"run", "--", "./missing"});
    CHECK(missing.status == 127);
    CHECK(missing.err == "zeshim: cannot run ./missing: No such file or directory\n");
    CHECK(box.zeshim({"run", "--", box.dir.write("plain", "text")}).status == 126);
}

TEST_CASE("run refuses a bad configuration or command line before the program starts") {
    const Sandbox box;
    box.dir.write("bad.toml", "[large_grf]\nenabeld = true\n");
    const auto refusal = [&](const Arguments& flags) {
        const Outcome outcome = box.zeshim(joined(joined({"run"}, flags), {"--", "echo", "ran"}));
        CHECK(outcome.status == 2);
        CHECK(outcome.out.empty());
        return outcome.err;
    };
    CHECK(contains(refusal({"--config", "bad.toml"}),
                   "bad.toml:2: large_grf.enabeld: unknown key; did you mean large_grf.enabled?"));
    CHECK(contains(refusal({"--config", "missing.toml"}), "missing.toml"));
    CHECK(contains(refusal({"--set", "mode=watch"}), "observe"));
    CHECK(contains(refusal({"--simulate", "h100"}), "bmg"));
    CHECK(contains(refusal({"--obsreve"}), "--obsreve"));
    CHECK(contains(refusal({"--config", ""}), "--config: the value is empty"));
    CHECK(box.zeshim({"run", "--"}).status == 2);

    Command piped = box.command({"run", "--config", "/dev/stdin", "--", "true"});
    piped.argv = joined({"sh", "-c", R"(echo 'mode = "observe"' | "$@")", "sh"}, piped.argv);
    CHECK(contains(run(piped).err, "is a pipe"));
}

TEST_CASE("run's summary has the shim's warnings, under a site file with a relative path") {
    const Sandbox box;
    box.dir.write("site.toml", "build.add_options = ['-rejected-option']\n");
    const Outcome outcome =
        box.zeshim({"run", "--", "sh", "-c", R"(cd / && "$0" a:200:0)", fake_app()},
                   {{"ZESHIM_SITE_CONFIG", "site.toml"}});
    CHECK(contains(outcome.err, "zeshim: warning: options_rejected"));
}

TEST_CASE("run's flags reach a program that changes its directory") {
    const Sandbox box;
    box.dir.write("my.toml",
                  "[[rule]]\nmatch = { kernel = 'a' }\nlarge_grf.enabled = false\n"
                  "[[rule]]\nmatch = { kernel = 'typo' }\nlarge_grf.enabled = false\n");
    const Outcome outcome = box.zeshim(
        {"run", "--config", "my.toml", "--set", "large_grf.spill_threshold=100", "--log-dir",
         "my logs", "--", "sh", "-c", R"(cd / && "$0" a:200:0 b:200:0 c:64:0)", fake_app()});
    CHECK(outcome.out ==
          "a registers=128 launches=10\nb registers=256 launches=10\n"
          "c registers=128 launches=10\n");
    CHECK(contains(outcome.err, "zeshim report 'my logs' --run "));

    const std::vector<Json> unmatched = box.json({"report", "my logs"})["unmatched_rules"].items();
    REQUIRE(unmatched.size() == 1);
    CHECK(unmatched[0].text().ends_with("/my.toml:4"));
    CHECK(contains(box.output({"report", "my logs"}),
                   "Rules that never matched\n  " + unmatched[0].text() + "\n"));
}

TEST_CASE("run --observe changes no launch, and says what would be gained") {
    const Sandbox box;
    const Outcome outcome = box.zeshim({"run", "--observe", "--", fake_app(), "k:4096:0"});
    CHECK(outcome.out == "k registers=128 launches=10\n");
    CHECK(contains(outcome.err, "1 would be rebuilt, 1 still spills"));
    CHECK(contains(box.output({"report"}), "it would run as grf256 and spill 0 bytes"));
    CHECK(box.zeshim({"check", "--max-spill", "0"}).status == 1);
}

TEST_CASE("run's summary fits the screen, and says when it leaves rows out") {
    const Sandbox box;
    Arguments command{"run", "--", fake_app()};
    for (int i = 0; i < 7; ++i)
        command.push_back(std::string(40, 'k') + std::to_string(i) + ":9000:100");
    const std::string summary = box.zeshim(command, {{"COLUMNS", "80"}}).err;
    CHECK(contains(summary, "and 2 more rows"));
    for (const std::string& line : lines(summary))
        CHECK((line.size() <= 80 || !line.starts_with("zeshim:   ")));
}

TEST_CASE("run says why there is no summary") {
    const Sandbox box;
    CHECK(contains(box.zeshim({"run", "--", fake_app(), "k"}, {{"ZESHIM_DISABLE", "1"}}).err,
                   "ZESHIM_DISABLE is set"));
    CHECK(contains(box.zeshim({"run", "--set", "log.enabled=false", "--", fake_app(), "k"}).err,
                   "log.enabled is false"));
    const Outcome blocked = box.zeshim(
        {"run", "--log-dir", box.dir.write("file", "") + "/logs", "--", fake_app(), "k"});
    CHECK(blocked.status == 0);
    CHECK(contains(blocked.err, "no log can be written"));
}

TEST_CASE("run keeps other preloads, and loads the shim once") {
    const Sandbox box;
    const std::string listed =
        box.output({"run", "--", zeshim_command(), "run", "--", "printenv", "LD_PRELOAD"},
                   {{"LD_PRELOAD", "libm.so.6"}});
    CHECK(listed.starts_with("libm.so.6:/"));
    CHECK(listed.find("libzeshim.so") == listed.rfind("libzeshim.so"));
    CHECK(listed.ends_with("/libzeshim.so\n"));
}

TEST_CASE("run works from a moved tree whose path LD_PRELOAD cannot hold") {
    const Sandbox box;
    const std::string tree = box.dir / "my tools:2";
    make_dirs(tree + "/bin");
    make_dirs(tree + "/lib");
    run_ok({{"cp", zeshim_command(), tree + "/bin"}});
    Command command = box.command({"run", "--", fake_app(), "k:64:0"});
    command.argv[0] = tree + "/bin/zeshim";
    CHECK(contains(run(command).err, "cannot find libzeshim.so"));

    run_ok({{"cp", shim_library(), tree + "/lib"}});
    CHECK(run_ok(command).out == "k registers=256 launches=10\n");
}

TEST_CASE("the ranks of a real mpirun are one run, with one summary") {
    const Sandbox box;
    const Arguments rank{"sh", "-c", R"(exec "$0" --group 64 k:4096:$((PMIX_RANK / 2 * 512)))",
                         fake_app()};
    const bool around_mpirun = GENERATE(true, false);
    Command command = box.command({});
    command.argv = around_mpirun ? joined({zeshim_command(), "run", "--"}, mpirun("3"))
                                 : joined(mpirun("3"), {zeshim_command(), "run", "--"});
    command.argv = joined(command.argv, rank);
    // The fake compiler differs between ranks, which a shared cache would hide.
    command.env["ZESHIM_SET"] = "cache.enabled=false";
    const Outcome outcome = run_ok(command);
    INFO(outcome);
    CHECK(contains(outcome.err, around_mpirun ? "ranks disagree on 1 kernel" : "rank 0: 1 kernel"));
    CHECK(outcome.err.find("zeshim report") == outcome.err.rfind("zeshim report"));

    const Json report = box.json({"report"});
    CHECK(report.text("ranks") == "0-2");
    CHECK(report["totals"].number("launches") == 30);
    const std::vector<Json> sides = report["disagreements"].items().at(0)["sides"].items();
    CHECK(sides.at(0).text("ranks") == "0-1");
    CHECK(sides.at(1).text("ranks") == "2");
}

TEST_CASE("run --simulate warns, and rebuilds on Intel's driver") {
    const Sandbox box;
    const bool is_old = GENERATE(true, false);
    const Command client =
        require_stack(is_old ? StackKind::old : StackKind::current)
            .command({build_path("bin/client_linked"), "module=" + kernel_file("mixed"),
                      "run=spilling", "execute"});
    const Outcome outcome =
        box.zeshim(joined({"run", "--simulate", is_old ? "DG2" : "bmg", "--"}, client.argv));
    INFO(outcome);
    CHECK(outcome.status == 0);
    CHECK(contains(outcome.err, "kernels do not execute"));
    CHECK(contains(line_with(outcome.err, "zeshim:   spilling"), "rebuilt: grf256"));
    const std::string report = box.output({"report"});
    CHECK(contains(report, "Simulated"));
    CHECK(contains(report, is_old ? "Device dg2" : "Device bmg"));
    CHECK_FALSE(contains(outcome.err, "cannot simulate"));
    CHECK(contains(report, "~ is rounded up") == is_old);
}

TEST_CASE("run --simulate says when the driver is too old for the device") {
    const Sandbox box;
    const Command client =
        require_stack(StackKind::old)
            .command({build_path("bin/client_linked"), "module=" + kernel_file("mixed")});
    CHECK(contains(box.zeshim(joined({"run", "--simulate", "bmg", "--"}, client.argv)).err,
                   "cannot simulate bmg"));
}

}  // namespace zeshim::test
