// `check` and `diff` on a baseline's file, and on the JSON of a report.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "tests/cli/logs.hpp"

namespace zeshim::test {
namespace {

std::string long_name() { return "_Z" + std::to_string(300) + std::string(300, 'w') + "v"; }

struct Gate : Sandbox {
    // Returns the folder.
    std::string logs(const std::string& folder, std::uint32_t spill,
                     const std::string& inode = "1a") const {
        save(Log()
                 .run(kept("zeta", spill))
                 .run(healthy("alpha \"x\""))
                 .run(rebuilt("cured", 900, 0))
                 .run(kept(long_name(), 64))
                 .run(kept("__omp_offloading_fd_" + inode + "_main_l" + inode.substr(0, 1), 32)),
             folder);
        return folder;
    }
    Outcome check(const Arguments& arguments) const {
        return zeshim(joined({"check", "--baseline", "base.json"}, arguments));
    }
};

TEST_CASE("a baseline is small and sorted, and gates a later run") {
    const Gate gate;
    REQUIRE(gate.check({"--update-baseline", gate.logs("first", 128)}).status == 0);
    const std::string text = read_file(gate.dir / "base.json");
    const std::vector<std::string> rows = lines(text);
    INFO(text);
    REQUIRE(rows.size() == 7);
    CHECK(text.size() < 700);
    CHECK(std::is_sorted(rows.begin() + 1, rows.end() - 1));
    CHECK(rows[1] == R"(  {"kernel": "alpha \"x\"", "device": "dg2", "spill": 0},)");
    CHECK(Json::parse(text)["kernels"].items().size() == 5);

    CHECK(gate.check({gate.logs("checkout", 128, "2b")}).status == 0);
    CHECK(gate.check({"checkout", "--kernel", long_name()}).status == 0);
    const Outcome worse = gate.check({gate.logs("worse", 256)});
    CHECK((worse.status == 1 && contains(line_with(worse.out, "zeta"), "the baseline has 128")));
    CHECK(contains(gate.check({"first", "--as-built"}).out, "cured"));
    const Json totals = gate.json({"diff", "base.json", "worse"})["totals"];
    CHECK((totals.number("hurt") == 1 && totals.number("unchanged") == 4 &&
           totals.number("changed_decisions") == 0));

    REQUIRE(gate.check({"--update-baseline", "worse"}).status == 0);
    CHECK(gate.check({"worse"}).status == 0);
    REQUIRE(gate.check({"--update-baseline", "first"}).status == 0);
    CHECK(read_file(gate.dir / "base.json") == text);
}

TEST_CASE("a baseline may be saved by any editor, and a damaged one names its fault") {
    const Gate gate;
    gate.logs("logs", 128);
    REQUIRE(gate.check({"--update-baseline", "logs"}).status == 0);
    const std::string text = read_file(gate.dir / "base.json");
    std::string saved = "\xef\xbb\xbf\r\n";
    for (const std::string& line : lines(text)) saved += line + "\r\n\r\n";
    gate.dir.write("base.json", saved);
    CHECK(gate.check({"logs"}).status == 0);

    const auto [content, cause] = GENERATE(table<std::string, std::string>(
        {{"{\"zeshim_baseline\": 1, \"kernels\": [\n<<<<<<< HEAD", "line 2"},
         {R"({"zeshim_baseline": 2})", "needs a newer zeshim"},
         {R"({"zeshim_baseline": 1, "kernels": [{"kernel": "k", "spill": -1}]})",
          "spill: expected a whole number"},
         {R"({"name": "package"})", "neither a baseline nor"}}));
    gate.dir.write("base.json", content);
    const Outcome outcome = gate.check({"logs"});
    INFO(outcome);
    CHECK((outcome.status == 2 && contains(outcome.err, cause)));
}

TEST_CASE("a baseline is not updated by a run that fails, or over an input") {
    const Gate gate;
    gate.logs("logs", 128);
    CHECK(gate.check({"--update-baseline", "logs", "--max-spill", "100"}).status == 1);
    CHECK_FALSE(exists(gate.dir / "base.json"));
    const std::string log = list_files(gate.dir / "logs").at(0);
    CHECK(gate.zeshim({"check", log, "--baseline", log, "--update-baseline"}).status == 2);
    CHECK(contains(read_file(log), "\"launches\""));
    for (const std::string& path : {log, gate.dir.write("rule.toml", "mode = 'observe'"),
                                    std::string("latest"), std::string("no/base.json")})
        CHECK(contains(gate.zeshim({"check", "logs", "--baseline", path, "--update-baseline"}).err,
                       "cannot write"));
    REQUIRE(gate.check({"--update-baseline", "logs"}).status == 0);
    CHECK(gate.check({"logs", "--device", "dg2"}).status == 0);
    CHECK(contains(gate.check({"--update-baseline", "logs", "--kernel", "zeta"}).out, "dropped 4"));
}

TEST_CASE("a report's JSON is judged as its log is, from a file or a pipe") {
    const Gate gate;
    gate.save(Log()
                  .run(kept("k", 128))
                  .run(rebuilt("unused", 900, 0), 1, 1024)
                  .add(kept("idle", 5000))
                  .add(log::Failure{3}));
    const std::string report = gate.output({"report", "--format", "json"});
    gate.dir.write("report.json", report);
    const Arguments flags = GENERATE(
        Arguments{"--max-spill", "100"}, Arguments{"--max-spill", "1000"},
        Arguments{"--max-spill", "1000", "--include-unlaunched"}, Arguments{"--require-complete"});
    const Outcome of_log = gate.zeshim(joined({"check"}, flags));
    const Outcome of_report = gate.zeshim(joined({"check", "report.json"}, flags));
    CHECK((of_report.status == of_log.status && of_report.out == of_log.out));
    Command piped = gate.command(joined({"check", "/dev/stdin"}, flags));
    piped.argv = joined({"sh", "-c", R"(cat report.json | "$@")", "sh"}, piped.argv);
    CHECK(run(piped).out == of_log.out);
    CHECK(gate.json({"diff", "logs", "report.json"})["totals"].number("unchanged") == 3);
    CHECK(contains(gate.zeshim(joined({"check", "logs", "report.json"}, flags)).err,
                   "different kinds"));
}

}  // namespace
}  // namespace zeshim::test
