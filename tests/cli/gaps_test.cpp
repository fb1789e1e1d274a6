// What the command says of logs that do not tell all.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "tests/cli/logs.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

// `zeshim run`, where "$0" in the script is the fake application.
Outcome run_script(const Sandbox& box, const std::string& script) {
    return box.zeshim({"run", "--set", "cache.enabled=false", "--", "sh", "-c", script,
                       build_path("bin/zeshim_fake_app")});
}

std::string gaps_in(const Json& report) {
    std::string reasons;
    for (const Json& gap : report["incomplete"].items()) reasons += gap.text("reason");
    return reasons;
}

int check_status(const Sandbox& box) { return box.zeshim({"check", "--max-spill", "9999"}).status; }

}  // namespace

TEST_CASE("a whole log is not called incomplete, even without its last line ending") {
    const Sandbox box;
    CHECK_FALSE(contains(run_script(box, R"("$0" k:64:0)").err, "incomplete"));
    const std::string path = list_files(box.dir / "logs").at(0);
    std::string content = read_file(path);
    content.pop_back();
    write_file(path, content);
    CHECK(gaps_in(box.json({"report"})).empty());
    CHECK(check_status(box) == 0);
}

TEST_CASE("a log that broke off is called incomplete in every output") {
    const Sandbox box;
    // In blocks of 512 bytes: room for the first kernel.
    const Outcome outcome = run_script(box, R"(ulimit -f 4; "$0" a b c d:64:0 >/dev/null)");
    CHECK(contains(outcome.err, "this summary is incomplete: 1 log broke off"));
    CHECK(gaps_in(box.json({"report"})) == "cut_short");
    CHECK(contains(box.output({"report"}), "This report is incomplete"));
    CHECK(contains(box.output({"report", "--format", "html"}), "This report is incomplete"));
    CHECK(contains(box.zeshim({"report", "--format", "csv"}).err, "incomplete"));
    CHECK(contains(box.zeshim({"diff", "latest", "latest"}).err, "AFTER is incomplete"));
    CHECK(check_status(box) == 2);
}

TEST_CASE("a cut last line is reported, and the rest is used") {
    const Sandbox box;
    box.dir.write("logs/cut.jsonl", Log().run(healthy("k")).text() + R"({"v":1,"type":"kern)");
    CHECK(contains(box.zeshim({"report"}).err, "cut.jsonl:5: the last line is truncated"));
    CHECK(kernel_names(box.json({"report"})) == "k");
    CHECK(gaps_in(box.json({"report"})) == "cut_short");
}

TEST_CASE("a summary does not deny kernels that found no room in the log") {
    const Sandbox box;
    run_script(box, R"("$0" earlier)");
    const std::string one_block = run_script(box, R"(ulimit -f 1; "$0" k >/dev/null 2>&1)").err;
    CHECK(contains(one_block, "incomplete"));
    CHECK_FALSE(contains(one_block, "was created"));

    const std::string none = run_script(box, R"(ulimit -f 0; "$0" k >/dev/null 2>&1)").err;
    CHECK(contains(none, "there is no summary, because the log could not be written"));
    // The empty log is the latest run's, and no other's.
    CHECK(box.zeshim({"report"}).status == 2);
    run_script(box, R"("$0" later)");
    CHECK(check_status(box) == 0);
}

TEST_CASE("a process that did not exit may lack launches, but not kernels") {
    const Sandbox box;
    run_script(box, R"("$0" k)");
    const std::string path = list_files(box.dir / "logs").at(0);
    const std::string content = read_file(path);
    write_file(path, content.substr(0, content.find(R"({"v":1,"type":"exit")")));
    CHECK(gaps_in(box.json({"report"})) == "no_exit");
    CHECK(check_status(box) == 0);
}

TEST_CASE("launches whose kernel's record is gone are not called free of spills") {
    const Sandbox box;
    box.save(
        Log().add(log::Note{.level = "warning", .reason = "log_gap"}).launch(kept("k", 4096), 5));
    const std::string report = box.output({"report"});
    CHECK(contains(report, "1 kernel: 1 with no figures in the log;"));
    CHECK(contains(report, "1 log lost records"));
}

TEST_CASE("a summary names one loader too many, whose kernels it cannot see") {
    const Sandbox box;
    const std::string script = R"(
import ctypes, shutil
for name in "./first.so", "./second.so", "./third.so", "./libbundled.so":
    shutil.copy("/usr/lib/x86_64-linux-gnu/libze_loader.so.1", name)
    ctypes.CDLL(name).zeKernelCreate)";
    const Outcome outcome = box.zeshim({"run", "--", require_tool("python3"), "-c", script});
    INFO(outcome);
    CHECK(contains(outcome.err, "libbundled.so are not seen"));
    CHECK(gaps_in(box.json({"report"})) == "second_loader");
}

TEST_CASE("a script's earlier steps are not pruned while it runs") {
    const Sandbox box;
    const std::string script = R"("$0" first; cd .local/state/zeshim/logs
        for i in $(seq 100); do touch -d tomorrow later-$i.host.1.jsonl; done
        ZESHIM_RUN_ID=other "$0" k)";
    const Environment env{{"ZESHIM_LOG_DIR", ""}, {"ZESHIM_RUN_ID", "script"}};
    const std::string flag = GENERATE("--observe", "--quiet");
    box.output({"run", flag, "--", "sh", "-c", script, build_path("bin/zeshim_fake_app")}, env);
    CHECK(contains(box.output({"report", "--run", "script"}, env), "first"));
}

TEST_CASE("a job that was killed in mid-search does not read as if none spilled") {
    log::Pending searched{kept("k", 128)};
    searched.decision = "skipped";
    searched.reason = "unfinished";
    const Sandbox box;
    box.save(Log().add(searched));
    CHECK(contains(box.output({"report"}), "1 kernel: 1 spilled, 1 still spills"));
}

TEST_CASE("the summary says when no worker could build") {
    const Outcome outcome = run_script(Sandbox(), R"(ZESHIM_WORKER=/absent "$0" k:4096:0)");
    CHECK(contains(outcome.err, "1 still spills"));
    CHECK(contains(outcome.err, "the originals run, since no worker can build"));
}

}  // namespace zeshim::test
