// The move to local memory from end to end: an unmodified client, the shim, and Intel's driver.
#include <catch2/catch_test_macros.hpp>

#include "tests/spirv/modules.hpp"
#include "tests/support/log.hpp"

namespace zeshim::test {
namespace {

constexpr const char* enabled = "private_to_slm.enabled=true\nrebuild.min_occupancy=0\n";

struct Run {
    Json kernel;
    Records log;
    std::vector<Dispatch> launches;
};

Run run_attention(const TempDir& dir, const std::string& module, const std::string& settings,
                  const Arguments& more_steps = {}) {
    const TempDir logs;
    const Arguments client{build_path("bin/client_linked"), "module=" + module, "items=64",
                           "run=attention"};
    const Outcome outcome = run_ok(
        require_stack(StackKind::current)
            .simulate("bmg", joined(joined(client, more_steps), {"execute"}),
                      merged(shim_environment(dir, settings), {{"ZESHIM_LOG_DIR", logs.path()}})));
    const Records log = read_logs(logs.path());
    return {log.kernel("attention"), log, dispatches(outcome.out)};
}

}  // namespace

TEST_CASE("under the shim, attention reaches zero only once its arrays may move") {
    const TempDir dir;
    const std::string module = kernel_file("attention");

    const Run registers_only = run_attention(dir, module, "");
    INFO(registers_only.log);
    const Json large = registers_only.log.of_type("candidate").where("build", "grf256").only();
    CHECK(large.number("registers") == 256);
    CHECK(large.number("spill_bytes") > 0);
    CHECK(registers_only.kernel.number("after_local_bytes") == 0);

    const Run floored = run_attention(dir, module, "private_to_slm.enabled=true");
    CHECK(floored.kernel.number("after_local_bytes") == 0);
    CHECK_FALSE(floored.log.where("outcome", "low_occupancy").empty());

    const Run moved = run_attention(dir, module, enabled);
    INFO(moved.log);
    CHECK(moved.kernel.text("decision") == "rebuilt");
    CHECK(moved.kernel.number("after_spill_bytes") == 0);
    CHECK(moved.kernel.number("after_local_bytes") == 65536);
    CHECK(moved.kernel.number("after_simd") == moved.kernel.number("before_simd"));
    CHECK(contains(moved.log.where("outcome", "chosen").only().text("detail"), "moved query"));
    REQUIRE(moved.launches.size() == 1);
    CHECK(moved.launches[0].registers == moved.kernel.number("after_registers"));
    CHECK(moved.log.launches("attention").sum("rebuilt_launches") == 1);

    const Run warm = run_attention(dir, module, enabled);
    CHECK(warm.kernel.text("cache") == "hit");
    CHECK(warm.launches.at(0).line == moved.launches[0].line);
}

TEST_CASE("a group larger than the stated one does not run the build for the stated one") {
    const TempDir dir;
    const std::string module = compile_spirv(
        dir, "any_group", read_file(source_path("tests/spirv/attention.cl")), "-DANY_GROUP");
    // The forced size lets the driver's dispatch line tell the two builds apart.
    const Run run =
        run_attention(dir, module, std::string(enabled) + "max_group_size=64\nregisters.force=256",
                      {"group=128", "launch", "group=32", "launch"});
    INFO(run.log);
    CHECK(contains(run.kernel.text("build"), "slm"));
    REQUIRE(run.launches.size() == 3);
    CHECK(run.launches[0].registers == 256);
    const Json further = run.log.of_type("kernel").back();
    CHECK(further.number("for_group_items") == 128);
    CHECK(further.text("after_binary") != run.kernel.text("after_binary"));
    CHECK(run.launches[2].registers == 256);
}

TEST_CASE("with no group size required or promised, the launch's is taken") {
    const TempDir dir;
    const TempDir logs;
    const std::string module = compile_spirv(
        dir, "any_group", read_file(source_path("tests/spirv/attention.cl")), "-DANY_GROUP");
    run_ok(
        require_stack(StackKind::current)
            .simulate(
                "bmg",
                {build_path("bin/client_linked"), "module=" + module, "items=64", "run=attention"},
                merged(shim_environment(dir, enabled), {{"ZESHIM_LOG_DIR", logs.path()}})));
    const Json report =
        Json::parse(run_ok({{zeshim_command(), "report", "--format", "json", logs.path()}}).out);
    REQUIRE(report["kernels"].items().size() == 1);
    const Json kernel = report["kernels"].items().front();
    CHECK(kernel.text("launched_build").ends_with("slm"));
    CHECK(kernel.number("for_group_items") == kernel.number("max_group_items"));
    CHECK(kernel.number("launched_spill_bytes") == 0);
}

}  // namespace zeshim::test
