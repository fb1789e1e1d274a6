// `zeshim prepare`, and the first runs that follow it.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <csignal>
#include <filesystem>

#include "tests/sharing/login_node.hpp"

namespace zeshim::test {
namespace {

// A worker that is started at all leaves a note, since this one cannot be.
Environment no_worker() { return {{"ZESHIM_WORKER", "/nonexistent"}}; }

void check_served(const Records& log) {
    INFO(log);
    CHECK(log.of_type("launches").sum("rebuilt_launches") > 0);
    CHECK(log.of_type("note").empty());
    CHECK(log.of_type("pending").empty());
    CHECK(log.of_type("kernel").where("cache", "miss").empty());
}

TEST_CASE("after prepare a program's first run starts no worker") {
    LoginNode node;
    const auto [runtime, program, device, mode] =
        GENERATE(table<std::string, std::string, std::string, std::string>(
            {{"sycl", "sycl_client", "pvc", "alternate"},
             {"sycl", "sycl_archive_client", "bmg", "plain"},
             {"sycl", "openmp_cxx", "bmg", "loop"},
             {"fortran", "openmp_fortran", "bmg", "loop"}}));
    CAPTURE(program);
    node.env.merge(on_runtime(runtime));
    // The promise spares the builds for large groups, which the first row covers.
    if (mode != "alternate") node.env["ZESHIM_SET"] = "max_group_size=64";
    const Arguments only =
        program.starts_with("sycl") ? Arguments{"--kernel", "Spilling"} : Arguments{};
    node.ok(
        joined({"prepare", sycl_program(program), "--device", device, "--cache", "site"}, only));
    check_served(node.simulate(
        device, {"--set", "cache.shared=site", "--", sycl_program(program), mode}, no_worker()));
}

TEST_CASE("a run's dumps prepare what only the run knows") {
    LoginNode node;
    node.env.merge(on_runtime("sycl"));
    const Arguments program{"--", sycl_program(), "constants"};
    node.ok({"prepare", sycl_program(), "--device", "bmg", "--kernel", "Specialised", "--cache",
             "site"});
    const Records missed =
        node.simulate("bmg", joined({"--set", "cache.shared=site", "--set", "dump.enabled=true",
                                     "--set", "dump.dir=dumps"},
                                    program));
    CHECK(missed.of_type("kernel").where("cache", "miss").only().text("miss") == "other_options");
    CHECK(contains(node.last.err, "1 kernel missed the shared cache"));
    CHECK(has_line(node.ok({"cache"}), {"sycl_client on bmg", "other_options for 1 kernel"}));

    node.ok({"cache", "clear"});
    CHECK(has_line(node.ok({"prepare", "dumps"}), {"Compiled for 1 kernel"}));
    check_served(node.simulate("bmg", program, no_worker()));
}

TEST_CASE("a shared cache serves another card of the chip, from a driver at another path") {
    LoginNode node;
    node.ok(
        {"prepare", kernel_file("mixed"), "--device", "bmg", "--cache", "site", "--app", "solver"});
    const Outcome listing = node.ok({"cache", "--cache", "site"});
    CHECK((has_line(listing, {"solver", "bmg 20.1.0", " 1 "}) && lines(listing.out).size() == 6));
    const std::string copy = node.dir / "elsewhere";
    run_ok({{"cp", "-a", "--reflink=auto", node.stack, copy}});
    const Arguments shared = joined({"--set", "cache.shared=site", "--"}, spilling_program());
    check_served(node.simulate("0xe20b", joined({"--driver", copy}, shared), no_worker()));
    CHECK(has_line(node.ok({"explain", "spilling", node.dir / "logs1"}), {"grf256"}));

    const auto miss = [&](const std::string& device, const Arguments& flags) {
        node.ok({"cache", "clear"});
        return node
            .simulate(device, joined(joined({"--set", "rebuild.compile=false"}, flags), shared))
            .kernel("spilling")
            .text("miss");
    };
    CHECK(miss("20.2.0", {}) == "other_device");
    node.ok({"prepare", kernel_file("mixed"), "--device", "dg2", "--cache", "site", "--driver",
             node.stack, "--kernel", "healthy"});
    CHECK(miss("dg2", {}) == "other_compiler");
    CHECK(miss("bmg", {"--set", "build.add_options=-cl-fast-relaxed-math"}) == "other_options");

    const std::string pack = list_files(node.dir / "site").back();
    std::string content = read_file(pack);
    content.at(content.find("\177ELF")) = 0;
    write_file(pack, content);
    const Outcome damaged = node.with_setup({"cache", "--cache", "site"});
    CHECK((damaged.status == 1 && has_line(damaged, {"Problem", "damaged entry"})));
}

TEST_CASE("a reader opens one pack once, and neither locks nor writes there") {
    LoginNode node;
    node.ok({"prepare", kernel_file("demo"), "--device", "dg2", "--cache", "site"});
    const Records log = node.simulate(
        "dg2",
        {"--driver", "/usr", "--set", "cache.shared=site", "--", require_tool("strace"), "-f", "-y",
         "-o", "calls", "-e", "trace=openat,fcntl,flock,write,mkdir,renameat",
         build_path("bin/client_linked"), "module=" + kernel_file("demo"), "run=gemm_tile",
         "run=attention_row", "run=reaction_rates"},
        no_worker());
    check_served(log);
    std::vector<std::string> calls = lines(read_file(node.dir / "calls"));
    std::erase_if(calls, [&](const std::string& call) {
        return !contains(call, node.dir / "site") || contains(call, ".jsonl>");
    });
    CAPTURE(calls);
    CHECK(std::ranges::count_if(calls, [](auto& call) { return contains(call, ".pack"); }) == 1);
    for (const std::string& call : calls)
        CHECK(
            (contains(call, "O_RDONLY") || contains(call, "F_GETFL") || contains(call, "F_SETFD")));
}

TEST_CASE("shards share out the kernels of one module, however they are counted") {
    LoginNode node;
    const Arguments words{"prepare", kernel_file("demo"), "--device", "bmg",   "--cache",
                          "site",    "--driver",          node.stack, "--set", "max_group_size=64"};
    for (const char* shard : {"1/2", "2/2"}) {
        const Outcome outcome = node.ok(joined(words, {"--shard", shard}));
        CHECK(has_line(outcome, {"2 kernels:"}));
    }
    CHECK(has_line(node.ok(joined(words, {"--shard", "0/2"})), {"Compiled for 0 kernels"}));
    CHECK(has_line(node.ok(words), {"Compiled for 0 kernels; the cache had 3 already"}));
    for (const char* shard : {"3/2", "1", "1/0", "a/b", "1/2x"})
        CHECK(
            contains(node.with_setup(joined(words, {"--shard", shard})).err, "--shard takes I/N"));
}

TEST_CASE("an interrupted preparation goes on where it stopped") {
    const LoginNode node;
    const int signal = GENERATE(SIGTERM, SIGKILL);
    const Arguments words{"prepare",   sycl_program(), "--device",         "bmg",        "--cache",
                          "site",      "--driver",     node.stack,         "--jobs",     "1",
                          "--kernel",  "Spilling",     "--kernel",         "UsesGlobal", "--kernel",
                          "Asserting", "--set",        "max_group_size=64"};
    make_dirs(node.dir / "tmp");
    Process first(node.command(words, merged(node.env, {{"TMPDIR", node.dir / "tmp"}})));
    first.wait_for_output("bmg: 2/");
    first.send(signal);
    CHECK(first.wait().signal == signal);
    if (signal == SIGTERM) {
        CHECK(has_line(node.ok({"cache", "--cache", "site"}), {"sycl_client", "bmg"}));
        CHECK(list_files(node.dir / "tmp").empty());
    }
    const Outcome second = node.ok(words);
    CHECK((has_line(second, {"3 rebuilt"}) && !has_line(second, {"the cache had 0"})));
    CHECK(list_files(node.dir / "site").size() == 2);
}

TEST_CASE("the site's preset logs a kernel's figures, and compiles nothing") {
    LoginNode node;
    const Arguments preset =
        joined({"--config", "hpc-site", "--set", "cache.shared=site", "--"}, spilling_program());
    make_dirs(node.dir / "site");
    const Records cold = node.simulate("bmg", preset);
    CHECK(cold.verdict("spilling") == "skipped/not_cached");
    CHECK(cold.kernel("spilling").number("before_loop_spill_accesses") > 0);
    CHECK(cold.of_type("span").where("kind", "candidate").empty());
    CHECK(has_line(node.ok({"report", "logs1"}), {"`zeshim prepare` builds its cures"}));

    node.ok({"prepare", kernel_file("mixed"), "--device", "bmg", "--cache", "site", "--config",
             "hpc-site"});
    check_served(node.simulate("bmg", joined({"--set", "mode=enforce"}, preset), no_worker()));
}

}  // namespace
}  // namespace zeshim::test
