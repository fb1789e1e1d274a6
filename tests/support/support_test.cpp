#include <catch2/catch_test_macros.hpp>
#include <csignal>

#include "tests/support/log.hpp"
#include "tests/support/stacks.hpp"

using namespace zeshim::test;

TEST_CASE("a process gets only the environment that the test names") {
    const Outcome outcome =
        run({{"sh", "-c", "echo $A-$HOME; cat >&2; exit 3"}, {{"A", "a"}}, "/", "input"});
    CHECK(outcome.status == 3);
    CHECK(outcome.out == "a-\n");
    CHECK(outcome.err == "input");
}

TEST_CASE("a process can be signalled, and one that hangs fails the test") {
    Process process({{"sh", "-c", "echo ready; exec sleep 60"}});
    process.wait_for_output("ready");
    process.send(SIGTERM);
    CHECK(process.wait().signal == SIGTERM);
    CHECK_THROWS(run({.argv = {"sleep", "60"}, .timeout_seconds = 0}));
}

TEST_CASE("records are read strictly, but for an unfinished last line") {
    const Records records = parse_records(R"({"type":"kernel","name":"k","n":2,"x":null})"
                                          "\n{\"type\":");
    CHECK(records.kernel("k").number("n") == 2);
    CHECK_FALSE(records.kernel("k").has("x"));
    CHECK_THROWS(records.kernel("k").number("x"));
    CHECK_THROWS(records.kernel("other"));
}

TEST_CASE("OpenCL C compiles to SPIR-V") {
    const TempDir dir;
    const std::string file = compile_spirv(dir, "k", "kernel void k(global int* p) { *p = 1; }");
    CHECK(read_file(file).starts_with("\x03\x02\x23\x07"));
}
