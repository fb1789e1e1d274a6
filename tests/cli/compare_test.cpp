// zeshim diff and zeshim check.
#include <catch2/catch_test_macros.hpp>

#include "tests/cli/logs.hpp"

namespace zeshim::test {
namespace {

// The same kernel after a recompile and a driver update.
log::Kernel recompiled(log::Kernel kernel) {
    kernel.kernel_id += "-new";
    kernel.module_hash = "bbbb";
    kernel.driver_version = "1.6.2";
    return kernel;
}

std::string change_between(const log::Kernel& before, const log::Kernel& after) {
    const Sandbox box;
    const Json diff =
        box.json({"diff", box.save(Log().run(before), "a"), box.save(Log().run(after), "b")});
    return diff["kernels"].items().at(0).text("change");
}

int check_status(const Log& log, const Arguments& flags) {
    const Sandbox box;
    const Outcome outcome = box.zeshim(joined(joined({"check"}, flags), {box.save(log)}));
    UNSCOPED_INFO(outcome);
    return outcome.status;
}

}  // namespace

TEST_CASE("diff matches kernels across a recompile and counts each kind of change") {
    const Sandbox box;
    box.save(Log({.run = "a", .time_ms = 1000})
                 .run(kept("better", 4000))
                 .run(kept("worse", 1000))
                 .run(healthy("same"))
                 .run(kept("gone", 64))
                 .run(rebuilt("fixed", 512, 0)));
    Log after({.run = "b", .time_ms = 2000});
    for (const log::Kernel& kernel : {rebuilt("better", 4000, 0), kept("worse", 1500),
                                      healthy("same"), healthy("new"), healthy("fixed")}) {
        after.run(recompiled(kernel));
    }
    box.save(after);

    const std::string table = box.output({"diff"});
    INFO(table);
    CHECK(table == box.output({"diff", "a", "b"}));
    CHECK(line_with(table, "worse") == "hurt worse dg2 1,000 -> 1,500 128 16 kept: no_gain");
    CHECK(line_with(table, "better") ==
          "helped better dg2 4,000 -> 0 128 -> 256 16 kept: no_gain -> rebuilt: grf256");
    CHECK(line_with(table, "new").starts_with("gained"));
    CHECK(line_with(table, "gone").starts_with("lost"));
    CHECK(line_with(table, "fixed").starts_with("decision"));
    CHECK_FALSE(contains(table, "same"));
    CHECK(contains(box.output({"diff", "--wide"}), "same"));
    CHECK(contains(table,
                   "hurt: 1, helped: 1, gained: 1, lost: 1, unchanged: 2, changed decisions: 2"));
    CHECK(contains(table, "5,000 -> 1,500 bytes (-70.0%)"));

    const Json json = box.json({"diff"});
    CHECK(json["totals"].number("after_spill_bytes") == 1500);
    CHECK(kernel_in(json, "better")["after"].text("launched_build") == "grf256");
    CHECK_FALSE(kernel_in(json, "new").has("before"));
    CHECK(kernel_names(box.json({"diff", "--kernel", "w*"})) == "worse");
    CHECK(box.zeshim({"diff", "a", "missing"}).status == 2);
}

TEST_CASE("diff follows an OpenMP region to another checkout and line") {
    CHECK(change_between(kept("__omp_offloading_803_1a2b_solve_l40", 64),
                         kept("__omp_offloading_10302_ffe_solve_l44", 128)) == "hurt");
    CHECK(change_between(kept("__omp_offloading_803_1a2b_solve_l40", 64),
                         kept("__omp_offloading_803_1a2b_setup_l40", 128)) == "gained");
}

TEST_CASE("diff sees no change in a driver's rounding, and guesses no figure") {
    log::Kernel rounded = kept("k", 8192);
    rounded.spill_rounded = true;
    CHECK(change_between(rounded, kept("k", 7104)) == "unchanged");
    CHECK(change_between(rounded, kept("k", 4000)) == "helped");
    rounded.before.spill_bytes.reset();
    CHECK(change_between(rounded, kept("k", 4000)) == "unknown");
}

TEST_CASE("check --max-spill judges the build that was launched") {
    const Arguments limit{"--max-spill", "100"};
    CHECK(check_status(Log().run(kept("k", 100)), limit) == 0);
    CHECK(check_status(Log().run(kept("k", 101)), limit) == 1);
    CHECK(check_status(Log().run(rebuilt("k", 4096, 0)), limit) == 0);
    CHECK(check_status(Log().run(rebuilt("k", 4096, 0), 1, 1024), limit) == 1);

    const Log unused = Log().run(healthy("used")).add(kept("unused", 4096));
    CHECK(check_status(unused, limit) == 0);
    CHECK(check_status(unused, joined(limit, {"--include-unlaunched"})) == 1);
    CHECK(check_status(unused, joined(limit, {"--include-unlaunched", "--exclude", "un*"})) == 0);
}

TEST_CASE("check names the kernel and the rank at fault") {
    const Sandbox box;
    box.save(Log({.rank = 0}).run(rebuilt("k", 4096, 0)).run(healthy("fine")));
    box.save(Log({.rank = 1}).run(kept("k", 4096)).run(healthy("fine")));
    const Outcome outcome = box.zeshim({"check", "--max-spill", "0"});
    CHECK(outcome.status == 1);
    CHECK(line_with(outcome.out, "limit") == "k dg2 1 original 4,096 over the limit of 0");
    CHECK(contains(outcome.out, "FAIL: 1 violation in 2 kernels"));
    CHECK(box.output({"check", "--max-spill", "0", "--rank", "0"}) == "PASS: 2 kernels checked\n");
}

TEST_CASE("check --baseline fails on growth and on new spills") {
    const Sandbox box;
    const Arguments baseline{"--baseline", box.save(Log().run(kept("k", 1000)).run(kept("x", 64)))};
    const auto with = [](const log::Kernel& kernel) { return Log().run(recompiled(kernel)); };
    CHECK(check_status(with(kept("k", 1000)), baseline) == 0);
    CHECK(check_status(with(kept("k", 999)), baseline) == 0);
    CHECK(check_status(with(kept("k", 1064)), baseline) == 1);
    CHECK(check_status(with(kept("k", 1064)), joined(baseline, {"--tolerance", "64"})) == 0);
    CHECK(check_status(with(healthy("new")), baseline) == 0);
    CHECK(check_status(with(kept("new", 64)), baseline) == 1);
    CHECK(check_status(with(kept("new", 64)), joined(baseline, {"--max-spill", "64"})) == 0);
}

TEST_CASE("check says how far the program got, and fails on that if asked") {
    const auto check = [](const Log& log, const Arguments& flags) {
        const Sandbox box;
        box.save(log);
        return box.zeshim(joined({"check", "--max-spill", "0"}, flags));
    };
    Log begun = Log();
    begun.add(log::Process{.logs_exit = true}).add(log::Module{"aaaa", 3}).run(healthy("a"));
    const Outcome killed = check(Log(begun).add(log::Failure{.signal = 11}), {});
    CHECK(killed.status == 0);
    CHECK(contains(killed.err, "was killed by signal 11"));
    CHECK(contains(killed.err, "2 kernels of its modules were never seen"));
    CHECK(check(begun, {"--require-complete", "--max-unseen", "2"}).status == 1);
    CHECK(check(Log(begun).add(log::Exit{}), {"--require-complete"}).status == 1);
}

TEST_CASE("check never passes for lack of evidence") {
    const Sandbox box;
    const Arguments limit{"--max-spill", "0"};
    const Log good = Log().run(healthy("k"));
    CHECK(check_status(good, limit) == 0);
    CHECK(check_status(Log(), limit) == 2);
    CHECK(check_status(good, {}) == 2);
    CHECK(check_status(good, {"--max-spill", "-1"}) == 2);
    CHECK(check_status(good, joined(limit, {"--kernel", "typo"})) == 2);
    CHECK(check_status(good, {"--baseline", box.dir / "missing"}) == 2);
    CHECK(check_status(good, {"--baseline", box.save(Log(), "empty")}) == 2);
    CHECK(check_status(Log().launch(healthy("record lost"), 1), limit) == 2);
    // A process that was killed before its first flush.
    CHECK(check_status(Log().add(kept("k", 64)), limit) == 1);
    CHECK(box.zeshim({"check", "--max-spill", "0", box.dir.write("empty.jsonl", "")}).status == 2);
    CHECK(box.zeshim({"check", "--max-spill", "0"}).status == 2);
}

TEST_CASE("check does not pass on one process's word when another's evidence is missing") {
    const Sandbox box;
    box.save(Log({.pid = 1}).run(healthy("fine")));
    const auto status = [&](const std::string& limit) {
        return box.zeshim({"check", "--max-spill", limit, "logs"}).status;
    };
    box.dir.write("logs/notes.txt", "not a log");
    REQUIRE(status("0") == 0);
    SECTION("killed before its first flush") {
        box.save(Log({.pid = 2}).add(kept("lost", 2048)));
        CHECK(status("0") == 1);
        CHECK(status("03000") == 0);
    }
    SECTION("compressed") {
        box.dir.write("logs/rank1.jsonl.gz", "\x1f\x8b\x08");
        CHECK(status("0") == 2);
    }
    SECTION("full") {
        box.save(Log({.pid = 2}).add(log::Note{.level = "warning", .reason = "log_full"}));
        CHECK(status("0") == 2);
    }
}

namespace {

log::Kernel with_code(log::Kernel kernel, std::uint32_t in_loops, std::uint32_t traffic,
                      std::uint32_t instructions = 1000) {
    for (Figures* build : {&kernel.before, &kernel.after}) {
        build->instructions = instructions;
        build->loop_spill_accesses = in_loops;
        build->spill_traffic = traffic;
    }
    return kernel;
}

void save_runs_with_code(const Sandbox& box) {
    box.save(Log({.run = "a", .time_ms = 1000})
                 .run(with_code(kept("traded", 2112), 64, 1764))
                 .run(with_code(kept("hotter", 4000), 2, 300)));
    box.save(Log({.run = "b", .time_ms = 2000})
                 .run(with_code(rebuilt("traded", 2112, 3264), 0, 408, 1500))
                 .run(with_code(kept("hotter", 3000), 9, 380))
                 .run(healthy("fine")));
}

}  // namespace

TEST_CASE("diff goes by traffic where both logs have it, and says what a gain has cost") {
    const Sandbox box;
    save_runs_with_code(box);
    const std::string table = box.output({"diff"});
    CHECK(
        line_with(table, "hotter").starts_with("hurt hotter dg2 4,000 -> 3,000 2 -> 9 300 -> 380"));
    CHECK(contains(
        line_with(table, "traded"),
        "helped traded dg2 2,112 -> 3,264 64 -> 0 1,764 -> 408 1,000 -> 1,500 100% -> 50%"));
    CHECK(contains(line_with(table, "traded"), "occupancy, instructions"));
    const Json json = box.json({"diff"});
    CHECK(json["totals"].number("helped_at_a_cost") == 1);
    CHECK(kernel_in(json, "traded")["after"].real("occupancy") == 0.5);
}

TEST_CASE("report sorts, and check gates, on the figures of machine code") {
    const Sandbox box;
    save_runs_with_code(box);
    CHECK(kernel_names(box.json({"report", "--sort", "loops"})) == "hotter traded fine");
    CHECK(kernel_names(box.json({"report", "--sort", "traffic"})) == "traded hotter fine");

    const auto status = [&](const Arguments& flags) {
        return box.zeshim(joined({"check"}, flags)).status;
    };
    CHECK(status({"--max-loop-accesses", "9", "--max-traffic", "408"}) == 0);
    CHECK(status({"--max-loop-accesses", "8"}) == 1);
    CHECK(status({"--max-traffic", "407"}) == 1);
    CHECK(status({"--baseline", "a", "--by", "traffic", "--tolerance", "79"}) == 1);
    CHECK(status({"--baseline", "a", "--by", "traffic", "--tolerance", "80"}) == 0);
    CHECK(contains(box.zeshim({"check", "--baseline", "a"}).out, "traded"));

    box.save(Log({.run = "c", .time_ms = 3000}).run(kept("unread", 64)));
    CHECK(status({"--max-traffic", "1000"}) == 2);
}

}  // namespace zeshim::test
