#include <catch2/catch_test_macros.hpp>

#include "base/short_name.hpp"
#include "tests/cli/logs.hpp"

namespace zeshim::test {
namespace {

// Each order of sorting gives another sequence.
Log varied() {
    log::Kernel slow = healthy("_ZTSN4demo4SlowILi8EEE");
    slow.cost_ms = 9;
    log::Kernel elsewhere = kept("elsewhere", 64);
    elsewhere.device = "pvc";
    elsewhere.device_name = "Max 1550";
    Log log;
    log.run(kept("rare", 8000), 1).run(kept("hot", 100), 500).run(rebuilt("cured", 9000, 0), 900);
    log.add(elsewhere).add(slow);
    log.add(log::Launches{.kernel_id = slow.kernel_id,
                          .launches = 2,
                          .emulated_launches = 2,
                          .timed_launches = 2,
                          .device_time_ns = 3'000'000});
    return log;
}

}  // namespace

TEST_CASE("the table shows figures before and after, and launch statistics") {
    const Sandbox box;
    const log::Kernel tile = rebuilt("_Z4tilePfi", 7104, 0);
    box.save(Log().run(tile, 1200).launch(tile, 30).launch(tile, 5, 1024).run(healthy("copy"), 2));
    const std::string table = box.output({"report"});
    INFO(table);
    CHECK(contains(table,
                   "2 kernels: 1 spilled, 1 rebuilt, 1 still spills; 1,237 launches, "
                   "5 sent back to the original"));
    CHECK(line_with(table, "KERNEL") ==
          "KERNEL SPILL REGISTERS SIMD OCCUPANCY LAUNCHES FALLBACK GROUP DECISION");
    CHECK(line_with(table, "tile ") ==
          "tile 7,104 -> 0 128 -> 256 16 100% -> 50% "
          "1,235 5 64x1x1 +1 rebuilt: grf256");
    CHECK(contains(table,
                   "5 of 1,235 launches ran the original, not grf256: with groups of up to 512"));
}

TEST_CASE("rounded and unknown figures are marked") {
    const Sandbox box;
    log::Kernel old = kept("old", 8192);
    old.spill_rounded = true;
    old.before = old.after = {.simd = 8, .spill_bytes = 8192};
    box.save(Log().add(old));
    CHECK(line_with(box.output({"report"}), "old") == "old ~8,192 ? 8 kept: no_gain");
    CHECK_FALSE(kernel_in(box.json({"report"}), "old").has("before_registers"));
}

TEST_CASE("kernels are ranked by spill times launches, or as asked") {
    const Sandbox box;
    box.save(varied());
    const auto order = [&](const Arguments& flags) {
        return kernel_names(box.json(joined({"report"}, flags)));
    };
    CHECK(order({}) == "hot rare elsewhere cured demo::Slow<8>");
    CHECK(order({"--sort", "spill"}) == "rare hot elsewhere cured demo::Slow<8>");
    CHECK(order({"--sort", "Launches"}) == "cured hot demo::Slow<8> rare elsewhere");
    CHECK(order({"--sort", "name"}) == "demo::Slow<8> cured elsewhere hot rare");
    CHECK(order({"--sort", "time", "--top", "2"}) == "demo::Slow<8> rare");
    CHECK(order({"--sort", "cost", "--top", "1"}) == "demo::Slow<8>");
    CHECK(order({"--sort", "occupancy", "--top", "1"}) == "cured");
    CHECK(contains(line_with(box.output({"report", "--wide"}), "Slow"), "3.00 ms 1.50 ms 9.00 ms"));
    CHECK(box.zeshim({"report", "--sort", "size"}).status == 2);
}

TEST_CASE("filters choose kernels, and the totals follow") {
    const Sandbox box;
    const std::string file = box.save(varied());
    const auto chosen = [&](const Arguments& flags) {
        return kernel_names(box.json(joined(joined({"report"}, flags), {file})));
    };
    CHECK(chosen({"--kernel", "*r*e*", "--exclude", "else*"}) == "rare cured");
    CHECK(chosen({"--kernel", "demo::*", "--kernel", "hot"}) == "hot demo::Slow<8>");
    CHECK(chosen({"--kernel", "_ZTS*"}) == "demo::Slow<8>");
    CHECK(chosen({"--device", "PVC"}) == "elsewhere");
    CHECK(chosen({"--device", "max*"}) == "elsewhere");
    CHECK(chosen({"--decision", "Rebuilt,healthy"}) == "cured demo::Slow<8>");
    CHECK(chosen({"--min-spill", "8000"}) == "rare cured");
    CHECK(chosen({"--still-spilling", "--launched"}) == "hot rare");
    CHECK(box.json({"report", "--kernel", "hot"})["totals"].number("launches") == 500);
    CHECK(contains(box.zeshim({"report", "--kernel", "none"}).err, "no kernel matches"));
}

TEST_CASE("a table is short and fits the screen, unless it is wide") {
    const Sandbox box;
    const std::string stem(150, 'n');
    Log log;
    for (int i = 0; i < 25; ++i) log.run(rebuilt(stem + "_" + std::to_string(i), 9000, 100 + i));
    box.save(log);

    const std::string table = box.output({"report"}, {{"COLUMNS", "80"}});
    for (const std::string& line : lines(table)) CHECK(line.size() <= 80);
    CHECK(contains(line_with(table, "n_24@"), "9,000 -> 124"));
    CHECK(contains(table, "Not shown: 5 more rows"));
    CHECK_FALSE(contains(table, "n_0@"));
    CHECK(contains(box.output({"report", "--top", "0"}), "n_0@"));
    CHECK(contains(box.output({"report", "--wide"}, {{"COLUMNS", "80"}}), stem + "_0\n"));
    CHECK(box.json({"report"})["kernels"].items().size() == 25);
}

TEST_CASE("ranks are merged, and those that disagree are shown") {
    const Sandbox box;
    for (std::uint32_t rank = 0; rank < 6; ++rank) {
        const log::Kernel split = rank == 2 ? kept("split", 4096) : rebuilt("split", 4096, 0);
        box.save(Log({.rank = rank}).run(healthy("same"), 10).run(split, 3));
    }
    const Json report = box.json({"report"});
    CHECK(report.number("processes") == 6);
    CHECK(report["totals"].number("kernels") == 2);
    CHECK(kernel_names(report) == "split split same");
    CHECK(kernel_in(report, "same").number("launches") == 60);
    CHECK_FALSE(kernel_in(report, "same").flag("ranks_disagree"));
    CHECK(kernel_in(report, "split").text("ranks") == "2");
    CHECK(kernel_in(report, "split").number("launches") == 3);
    CHECK(contains(box.output({"report"}),
                   "Ranks that disagree\n  split on dg2\n"
                   "    ranks 0-1,3-5: rebuilt: grf256, spill 0, 256 "
                   "registers, SIMD16, driver 1.3.1\n    rank 2: kept"));

    const Json some = box.json({"report", "--rank", "0-1,5", "--rank", "4"});
    CHECK(some.text("ranks") == "0-1,4-5");
    CHECK(some["disagreements"].items().empty());
    CHECK(contains(box.zeshim({"report", "--rank", "9"}).err, "no process"));
    CHECK(contains(box.zeshim({"report", "--rank", "3-1"}).err, "not a list of ranks"));
}

TEST_CASE("variants that every rank builds are no disagreement") {
    const Sandbox box;
    log::Kernel variant = kept("k", 64);
    variant.kernel_id = "other constants";
    for (const std::uint32_t rank : {0, 1})
        box.save(Log({.rank = rank}).run(healthy("k")).run(variant));
    const Json report = box.json({"report"});
    CHECK(kernel_names(report) == "k k");
    CHECK(report["disagreements"].items().empty());
}

TEST_CASE("drivers that give the same figures are no disagreement") {
    const Sandbox box;
    log::Kernel kernel = healthy("k");
    box.save(Log({.rank = 0}).run(kernel));
    kernel.driver_version = "1.6.2";
    box.save(Log({.rank = 1}).run(kernel));
    CHECK(box.json({"report"})["disagreements"].items().empty());
    kernel.before.simd = kernel.after.simd = 32;
    box.save(Log({.rank = 2}).run(kernel));
    CHECK(contains(line_with(box.output({"report"}), "ranks 0-1:"), "driver 1.3.1 and 1.6.2"));
}

TEST_CASE("a forked child's launches count for its own rank's build") {
    const Sandbox box;
    box.save(Log({.rank = 0}).run(kept("k", 64), 1));
    box.save(Log({.rank = 1}).run(rebuilt("k", 64, 0), 1));
    box.save(Log({.rank = 0, .pid = 200, .parent_pid = 100}).launch(kept("k", 64), 10));
    const Json spilling = kernel_in(box.json({"report"}), "k");
    CHECK(spilling.text("ranks") == "0");
    CHECK(spilling.number("launches") == 11);
}

TEST_CASE("the newest run is the default, with its child processes") {
    const Sandbox box;
    box.save(Log({.run = "z-old", .time_ms = 1000, .pid = 10}).run(healthy("old")));
    box.save(Log({.run = "new", .time_ms = 2000, .pid = 20}).run(healthy("parent")));
    box.save(Log({.run = "own", .time_ms = 3000, .pid = 21, .parent_pid = 20, .app = "worker"})
                 .run(healthy("child")));
    CHECK(kernel_names(box.json({"report"})) == "child parent");
    CHECK(kernel_names(box.json({"report", "--app", "work*"})) == "child");
    CHECK(kernel_names(box.json({"report", "--run", "previous"})) == "old");
    CHECK(kernel_names(box.json({"report", "--run", "z-old"})) == "old");
    CHECK(kernel_names(box.json({"report", "logs"})) == "child old parent");
    CHECK(line_with(box.output({"report", "--list-runs"}, {{"TZ", "UTC0"}}), "new") ==
          "new 1970-01-01 00:00:02 2 enforce solver");
    CHECK(contains(box.zeshim({"report", "--run", "other"}).err, "no run \"other\""));
}

TEST_CASE("a move to local memory is shown with its effect on occupancy") {
    const Sandbox box;
    log::Kernel kernel = rebuilt("k", 7104, 0);
    kernel.build = "slm";
    kernel.after = {128, 16, 0, 0, 32768, 8, 1024};
    box.save(
        Log()
            .add(log::Candidate{kernel.kernel_id,
                                "k",
                                "slm",
                                "chosen",
                                "slm spills 0 bytes, the original 7104; moved tile (512 bytes)",
                                {},
                                1,
                                kernel.after})
            .run(kernel, 1, 128));
    CHECK(line_with(box.output({"report"}), "rebuilt: ") ==
          "k 7,104 -> 0 128 16 0 -> 32,768 100% -> 50% 1 128x1x1 rebuilt: slm");
    CHECK(contains(box.output({"report", "--wide"}),
                   "slm: chosen, spill 0, 128 registers, SIMD16, local 32,768, occupancy 50%; "
                   "moved tile (512 bytes)\n"));
    const Json row = kernel_in(box.json({"report"}), "k");
    CHECK(row.real("before_occupancy") == 1);
    CHECK(row.text("occupancy_limit") == "local_memory");
    CHECK(row["candidates"].items().at(0).real("occupancy") == 0.5);
}

TEST_CASE("a rule counts as matched if any rank matched it, and notes are counted") {
    const Sandbox box;
    const log::Process process{.rules = {"a.toml:1", "a.toml:5", "a.toml:9"}};
    const log::Note note{"warning", "dump_failed", "disk full", {}, {}, {}, {"a.toml:9"}};
    log::Kernel kernel = healthy("k");
    box.save(Log({.rank = 0}).add(process).run(kernel).add(note));
    kernel.rules = {"a.toml:1"};
    box.save(Log({.rank = 1}).add(process).run(kernel).add(note));
    CHECK(box.json({"report"})["unmatched_rules"].dump() == R"(["a.toml:5"])");
    CHECK(contains(box.output({"report"}), "warning: dump_failed: disk full (2 times)"));
}

TEST_CASE("a kernel whose every launch ran the original is not called rebuilt") {
    const Sandbox box;
    const log::Kernel mixed = rebuilt("mixed", 64, 0);
    box.save(Log()
                 .run(rebuilt("never", 64, 0), 3, 1024)
                 .run(mixed, 1, 1024)
                 .launch(mixed, 1)
                 .add(rebuilt("idle", 64, 0)));
    const std::string table = box.output({"report"});
    CHECK(contains(table, "2 rebuilt, 1 with a rebuild that never ran"));
    CHECK(line_with(table, "never  ").ends_with("unused: grf256"));
    CHECK(kernel_in(box.json({"report"}), "never").text("decision") == "unused");
    CHECK(kernel_names(box.json({"report", "--decision", "rebuilt", "--sort", "name"})) ==
          "idle mixed");
}

TEST_CASE("each kernel has a name of its own, which filters take with or without its tag") {
    const auto built = [](const std::string& name, const std::string& module,
                          const std::string& id) {
        log::Kernel kernel = healthy(name);
        kernel.module_hash = module;
        kernel.kernel_id = id;
        return kernel;
    };
    const Sandbox box;
    box.save(Log()
                 .add(built("_ZTSN1a4RingE", "aaaaaaaa", "1"))
                 .add(built("_ZTSN1b4RingE", "aaaaaaaa", "2"))
                 .add(built("matmul", "bbbbbbbb", "3"))
                 .add(built("matmul", "cccccccc", "4"))
                 .add(built("tuned", "dddddddd", "55555555"))
                 .add(built("tuned", "dddddddd", "66666666"))
                 .add(built("_ZTSN1a5AloneE", "aaaaaaaa", "7")));
    const auto names = [&](const std::string& glob) {
        std::string all;
        for (const Json& row :
             box.json({"report", "--sort", "name", "--kernel", glob})["kernels"].items())
            all += row.text("short_name") + ' ';
        return all;
    };
    const std::string ring = "Ring@" + name_tag("_ZTSN1b4RingE");
    CHECK(names("Alone") == "Alone ");
    CHECK(names("Alone@" + name_tag("_ZTSN1a5AloneE")) == "Alone ");
    CHECK(names(ring) == ring + ' ');
    CHECK(names("b::Ring") == ring + ' ');
    CHECK(names("matmul") == "matmul@bbbbbb matmul@cccccc ");
    CHECK(names("tuned") == "tuned@555555 tuned@666666 ");
}

TEST_CASE("a rescued build is not reported as one that did not spill") {
    const Sandbox box;
    log::Kernel kernel = rebuilt("k", 0, 0);
    kernel.reason = "build_failed_at_default";
    kernel.before = {};
    box.save(Log().run(kernel));
    CHECK(line_with(box.output({"report"}), "1 kernel") ==
          "1 kernel: 1 rescued from a build that failed, 1 rebuilt; 1 launch");
}

}  // namespace zeshim::test
