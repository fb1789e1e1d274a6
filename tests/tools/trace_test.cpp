// `zeshim report --format trace`.
#include <map>

#include "formats/log/writer.hpp"
#include "tests/support/log.hpp"
#include "tests/tools/user.hpp"

namespace zeshim::test {
namespace {

struct Tracer : User {
    void record(const Arguments& application, const Arguments& flags, const char* rank) const {
        run_ok(command(joined(joined({"run", "--log-dir", "logs"}, flags),
                              joined({"--", build_path("bin/zeshim_fake_app")}, application)),
                       {{"PMI_RANK", rank}}));
    }

    Outcome trace(const Arguments& flags = {}) const {
        return zeshim(joined({"report", "logs", "--format", "trace"}, flags));
    }
};

Records events_of(const Outcome& outcome) {
    return {Json::parse(outcome.out)["traceEvents"].items()};
}

std::vector<std::string> titles(const Records& events, const char* what) {
    std::vector<std::string> found;
    for (const Json& event : events.where("name", what))
        found.push_back(event["args"].text("name"));
    return found;
}

}  // namespace

TEST_CASE_METHOD(Tracer, "a trace has a process for each rank, and tracks for builds and lists") {
    const std::string odd = "a\"b\\\x1b[2J</script>";
    for (const char* rank : {"1", "0"})
        record({odd + ":4096:0:50000:30000", "plain"}, {"--set", "trace.launches=true"}, rank);
    const Outcome outcome = trace();
    CHECK(outcome.err.empty());
    CHECK_FALSE(contains(outcome.out, "\x1b"));
    const Records events = events_of(outcome);
    const std::vector<std::string> processes = titles(events, "process_name");
    REQUIRE(processes.size() == 2);
    CHECK(processes[0].starts_with("rank 0: zeshim_fake_app on "));
    CHECK(std::ranges::count(titles(events, "thread_name"), "list 1") == 2);
    CHECK(events.where("cat", "module").size() == 2);
    // The second rank has it from the cache.
    CHECK(events.where("cat", "candidate").size() == 2);
    CHECK(events.where("name", "grf256 for " + odd).size() == 1);
    const Records launches = events.where("name", odd);
    CHECK(launches.size() == 20);
    CHECK(launches.at(0).real("dur") == 30);
    CHECK(launches.at(0)["args"].text("build") == "grf256");
    CHECK(events_of(trace({"--rank", "1", "--kernel", "plain"})).where("cat", "launch").size() ==
          10);
}

TEST_CASE_METHOD(Tracer, "a trace says what it lacks") {
    record({"k"}, {"--set", "trace.max_size_mb=0"}, "0");
    CHECK(trace().status == 2);
    record({"k"}, {}, "0");
    CHECK(contains(trace().err, "trace.launches=true"));
    record({"--launches", "6000", "k"},
           {"--set", "trace.launches=true", "--set", "trace.max_size_mb=1"}, "0");
    const Outcome cut = trace();
    CHECK(contains(cut.err, "the recording was cut"));
    CHECK(events_of(cut).where("name", "the recording was cut here").size() == 1);
}

TEST_CASE_METHOD(Tracer, "slices that overlap get lanes of their own") {
    std::string log = log::to_line({}, log::Process{}) +
                      log::to_line({}, log::Kernel{.kernel_id = "id", .name = "k"});
    for (const std::uint64_t start : {1000, 2000, 3500, 3600, 9000}) {
        log += log::to_line({}, log::Span{.kind = "launch",
                                          .subject = "id",
                                          .start_ns = start,
                                          .duration_ns = 2000,
                                          .track = 1});
    }
    dir.write("logs/a.jsonl", log);
    const Records events = events_of(trace());
    CHECK(titles(events, "thread_name") ==
          std::vector<std::string>{"list 1", "list 1 (2)", "list 1 (3)"});
    std::map<std::uint64_t, double> ends;
    for (const Json& slice : events.where("ph", "X")) {
        CHECK(slice.real("ts") >= ends[slice.number("tid")]);
        ends[slice.number("tid")] = slice.real("ts") + slice.real("dur");
    }
}

}  // namespace zeshim::test
