#include <catch2/catch_test_macros.hpp>

#include "tests/cli/logs.hpp"
#include "tests/support/markdown.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

std::string sample() {
    return Log().run(kept("a", 128), 5).run(healthy("b"), 7).add(log::Exit{}).text();
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    for (auto at = text.find(from); at != text.npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

Outcome report_on(const std::string& content) {
    const Sandbox box;
    box.dir.write("log", content);
    return box.zeshim({"report", "log"});
}

std::string refusal_of(const std::string& content) {
    const Outcome outcome = report_on(content);
    CHECK(outcome.status == 2);
    CHECK(outcome.out.empty());
    UNSCOPED_INFO(outcome.err);
    return outcome.err;
}

std::string fixture() { return source_path("tests/compatibility/1.0/log.jsonl"); }

}  // namespace

TEST_CASE("a log reads the same however it was saved") {
    const std::string expected = report_on(sample()).out;
    REQUIRE(contains(expected, "12 launches"));
    for (const std::string& content : {
             "\xef\xbb\xbf" + sample(),
             replaced(sample(), "\n", "\r\n"),
             "\n" + replaced(sample(), "\n", "\n \n"),
             sample().substr(0, sample().size() - 1),
             replaced(sample(), ":128,", ": 128.0, "),
             replaced(sample(), R"("type")", R"("added":{"later":[1]},"type")"),
         }) {
        const Outcome outcome = report_on(content);
        CHECK(outcome.out == expected);
        CHECK(outcome.err.empty());
    }
    const Sandbox box;
    Command piped = box.command({"report", "/dev/stdin"});
    piped.argv = joined({"sh", "-c", R"(cat | "$@")", "sh"}, piped.argv);
    piped.input = sample();
    CHECK(run(piped).out == expected);
    box.dir.write("all/log", sample());
    CHECK(box.output({"report", "all", "all/log", "./all/"}) == expected);
}

TEST_CASE("a bad line is reported and skipped, and the rest is used") {
    const std::string expected = report_on(sample()).out;
    const auto complaint = [&](const std::string& content) {
        const Outcome outcome = report_on(content);
        CHECK(outcome.status == 0);
        CHECK(outcome.out == expected);
        return outcome.err;
    };
    const auto with_second_line = [](const std::string& line) {
        return sample().insert(sample().find('\n') + 1, line + '\n');
    };
    CHECK(complaint("job started\n" + sample()) ==
          "zeshim: skipped log:1: the line is not a JSON object\n");
    CHECK(contains(complaint(with_second_line(R"({"v":1,"type":"future"})")),
                   R"(log:2: the record type "future" is unknown)"));
    CHECK(contains(complaint(with_second_line(
                       R"({"v":1,"type":"launches","kernel_id":"id-a","launches":-4})")),
                   R"(no valid "launches")"));
    CHECK(contains(complaint(with_second_line(std::string(100'000, '['))), "not a JSON object"));
    CHECK(contains(complaint(with_second_line(std::string(3 * log::max_line_bytes, 'x'))),
                   "log:2: the line is longer than 1048576 bytes"));
    CHECK(contains(complaint(sample() + "x\nx\nx\n"), "(and 2 more)"));
}

TEST_CASE("a line of exactly the limit is read") {
    std::string line = R"({"v":1,"type":"launches","kernel_id":"id-a","launches":100})";
    line.resize(log::max_line_bytes, ' ');
    CHECK(contains(report_on(sample() + line + '\n').out, "112 launches"));
    CHECK(contains(report_on(sample() + line + " \n").err, "longer than"));
}

TEST_CASE("a foreign file in the folder is reported and skipped") {
    const Sandbox box;
    box.save(Log().run(healthy("k")));
    box.dir.write("logs/slurm.out", "starting\n{\"loss\":0.5}\n");
    box.dir.write("logs/dumps/manifest.json", "{}");
    run_ok({{"mkfifo", box.dir / "logs/pipe"}});
    for (const Arguments& arguments : {Arguments{"report"}, Arguments{"report", "logs"}}) {
        const Outcome outcome = box.zeshim(arguments);
        CHECK(contains(outcome.out, "1 kernel"));
        CHECK(lines(outcome.err).size() == 1);
        CHECK(contains(outcome.err, "slurm.out: it is not a zeshim log"));
    }
    CHECK(box.json({"report"})["skipped"].items().size() == 1);
}

TEST_CASE("input that cannot be used is an error that names the cause") {
    CHECK(contains(refusal_of(""), "it is empty"));
    CHECK(contains(refusal_of(sample() + R"({"v":2,"type":"kernel"})"),
                   "log: line 8 is in log format 2"));
    for (const std::string& foreign :
         {std::string("\x1f\x8b\x08"), std::string("\xff\xfe{"),
          "[" + replaced(sample(), "}\n{", "},{") + "]", replaced(sample(), "\n", "\r"),
          replaced(sample(), R"("v":1)", R"("v":"1")")}) {
        CHECK(contains(refusal_of(foreign),
                       "not a zeshim log, which is UTF-8 with one JSON record on each line"));
    }

    const Sandbox box;
    CHECK(contains(box.zeshim({"report"}).err, "`zeshim run -- APP` writes some"));
    const Outcome missing = box.zeshim({"report", box.save(Log()), "missing"});
    CHECK(missing.status == 2);
    CHECK(missing.err == "zeshim: cannot read missing: No such file or directory\n");
    CHECK(contains(box.zeshim({"report", "-o", "/dev/full"}).err, "No space left"));
}

TEST_CASE("a file of joined logs has all of their runs, and is never the output") {
    const Sandbox box;
    box.dir.write("both.jsonl",
                  Log({.run = "job_1"}).run(healthy("old")).text() +
                      Log({.run = "job_2", .time_ms = 2000}).run(healthy("new")).text());
    CHECK(kernel_names(box.json({"report", "both.jsonl", "--run", "latest"})) == "new");
    CHECK(kernel_names(box.json({"report", "both.jsonl", "--run", "previous"})) == "old");
    CHECK(kernel_names(box.json({"report", "both.jsonl", "--run", "job.1"})) == "old");
    CHECK(box.zeshim({"report", "both.jsonl", "-o", "./both.jsonl"}).status == 2);
}

TEST_CASE("endless input is refused") {
    const Sandbox box;
    const Outcome zeros = box.zeshim({"report", "/dev/zero"});
    CHECK(zeros.status == 2);
    CHECK(contains(zeros.err, "not a zeshim log"));
    Command lines = box.command({"report", "/dev/stdin"});
    lines.argv = joined({"sh", "-c", R"(yes | "$@")", "sh"}, lines.argv);
    CHECK(contains(run(lines).err, "not a zeshim log"));
}

TEST_CASE("the manual's DuckDB query reads the logs as they are") {
    const std::string query = joined_lines(code_blocks("docs/clusters.md", "sql").at(0));

    const Sandbox box;
    box.dir.write("logs/real.jsonl", read_file(fixture()));
    const log::Kernel cured = rebuilt("split", 4096, 0);
    box.save(Log({.rank = 0}).run(cured, 100).add(cured).launch(cured, 2, 1024));
    box.save(Log({.rank = 1}).run(kept("split", 4096), 10).run(healthy("fine")));
    box.dir.write("logs/killed.jsonl", Log({.rank = 2}).run(cured, 5).text() + R"({"v":1,"ty)");

    const Outcome outcome = run_ok({{require_tool("duckdb"), "-csv", "-noheader", "-c", query},
                                    {{"HOME", box.dir.path()}},
                                    box.dir.path()});
    CHECK(outcome.out ==
          "solver,dg2,split,1,117,4096,49152\n"
          "client_linked,bmg,gemm_tile,1,4,7104,7104\n"
          "client_linked,bmg,reaction_rates,1,1,448,448\n");
}

}  // namespace zeshim::test
