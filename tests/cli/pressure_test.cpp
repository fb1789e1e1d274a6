// Private memory, call stacks and unused builds in reports and gates.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "tests/cli/logs.hpp"

namespace zeshim::test {
namespace {

struct Traffic {
    std::uint32_t bytes = 0;
    std::uint32_t traffic = 0;
};

log::Kernel measured(const std::string& name, Traffic spill, Traffic of_private) {
    log::Kernel kernel = kept(name, spill.bytes);
    Figures& figures = kernel.before;
    figures.instructions = 1000;
    figures.spill_traffic = spill.traffic;
    figures.loop_spill_accesses = spill.traffic / 16;
    figures.private_bytes = of_private.bytes;
    figures.private_traffic = of_private.traffic;
    figures.loop_private_accesses = of_private.traffic / 16;
    kernel.after = figures;
    return kernel;
}

// The change that `diff` tells, and the status of `check`, against a log and against a baseline.
std::string judged(const Log& before, const Log& after, const Arguments& flags = {}) {
    const Sandbox box;
    const std::string was = box.save(before, "a");
    const std::string is = box.save(after, "b");
    box.output({"check", was, "--baseline", "kept.json", "--update-baseline"});
    const Outcome outcome = box.zeshim(joined({"check", is, "--baseline", was}, flags));
    UNSCOPED_INFO(outcome);
    CHECK(box.zeshim(joined({"check", is, "--baseline", "kept.json"}, flags)).status ==
          outcome.status);
    return box.json({"diff", was, is})["kernels"].items().at(0).text("change") + ' ' +
           std::to_string(outcome.status);
}

log::Kernel numbered_lambda(int number, const std::string& module, std::uint32_t spill) {
    const std::string name =
        "_ZTSZ4mainEUliE" + (number == 1 ? "" : std::to_string(number - 2)) + '_';
    log::Kernel kernel = spill == 0 ? healthy(name) : measured(name, {spill, spill}, {});
    kernel.kernel_id += kernel.module_hash = module;

    return kernel;
}

}  // namespace

TEST_CASE("diff and check judge spills and private memory together") {
    const Arguments by = {"--by", GENERATE("spill", "loops", "traffic")};
    const Log spilling = Log().run(measured("k", {6784, 6000}, {}));
    const Log in_memory = Log().run(measured("k", {}, {11264, 9000}));
    CHECK(judged(spilling, in_memory, by) == "hurt 1");
    CHECK(judged(in_memory, spilling, by) == "helped 0");
    CHECK(judged(spilling, Log().run(measured("k", {}, {1 << 20, 32})), by) == "helped 0");
    CHECK(judged(Log().run(healthy("other")), in_memory, by) == "gained 1");
}

TEST_CASE("private memory that an older log has not counted is no regression") {
    log::Kernel older = measured("k", {64, 32}, {8192, 900});
    const Log today = Log().run(older);
    older.before.private_traffic = older.before.loop_private_accesses = std::nullopt;
    older.after = older.before;
    CHECK(judged(Log().run(older), today, {"--by", GENERATE("spill", "traffic")}) == "unchanged 0");
}

TEST_CASE(
    "limits on accesses cover private memory, and a limit on the spill says that it does not") {
    const Sandbox box;
    box.save(Log().run(measured("k", {}, {8192, 160})));
    CHECK(box.zeshim({"check", "--max-loop-accesses", "9"}).status == 1);
    CHECK(box.zeshim({"check", "--max-traffic", "159"}).status == 1);
    const Outcome by_spill = box.zeshim({"check", "--max-spill", "0"});
    CHECK(by_spill.status == 0);
    CHECK(contains(by_spill.err, "the loops of 1 kernel access private memory"));
    CHECK(contains(box.output({"report"}), "1 uses private memory in loops"));
    CHECK(contains(box.output({"report", "--format", "html"}), R"(<section id="private">)"));
}

TEST_CASE("lambdas are paired by their code when their numbers have shifted") {
    const Log before = Log()
                           .run(numbered_lambda(1, "a", 4096))
                           .run(numbered_lambda(2, "a", 512))
                           .run(numbered_lambda(3, "a", 0));
    const auto shifted = [](std::uint32_t last_spill) {
        return Log()
            .run(numbered_lambda(1, "b", 0))
            .run(numbered_lambda(2, "b", 4096))
            .run(numbered_lambda(3, "b", 512))
            .run(numbered_lambda(4, "b", last_spill));
    };
    CHECK(judged(before, shifted(0)) == "gained 0");
    CHECK(judged(before, shifted(64)) == "gained 1");
}

TEST_CASE("a filter takes an unambiguous part of a name, or a hash") {
    const Sandbox box;
    log::Kernel norm = kept("rms_norm", 64);
    norm.kernel_id = "00c0ffee00";
    box.save(Log().run(kept("flash_tile", 256)).run(kept("tile", 128)).run(norm));
    const auto chosen = [&](const Arguments& flags) {
        return kernel_names(box.json(joined({"report"}, flags)));
    };
    CHECK(chosen({"--kernel", "tile"}) == "tile");
    CHECK(chosen({"--kernel", "FLASH"}) == "flash_tile");
    CHECK(chosen({"--kernel", "00c0ff"}) == "rms_norm");
    CHECK(chosen({"--exclude", "norm"}) == "flash_tile tile");
    CHECK(chosen({"--exclude", "til"}) == "flash_tile tile rms_norm");
    CHECK(contains(box.zeshim({"report", "--kernel", "til"}).err, "is a part of 2 names"));
    CHECK(contains(box.zeshim({"explain", "til"}).err, "matches several kernels"));
    CHECK(box.zeshim({"explain", "flash"}).out.starts_with("flash_tile on dg2"));
}

TEST_CASE("a build that never ran is not shown as the after") {
    const Sandbox box;
    box.save(Log().run(rebuilt("k", 4096, 192), 3, 1024));
    const std::string row = line_with(box.output({"report"}), "unused: grf256");
    CHECK(row.starts_with("k 4,096 128 16"));
    CHECK_FALSE(contains(row, "->"));
    CHECK(line_with(box.zeshim({"explain", "k"}).out, "Spill, bytes").ends_with("bytes 4,096"));
    CHECK_FALSE(contains(box.output({"report", "--format", "html"}), R"(<i class="after" style)"));
}

TEST_CASE("every table fits 80 columns, however much it has to tell") {
    const Sandbox box;
    log::Kernel kernel = measured(std::string(60, 'n'), {200'000, 900'000}, {1 << 20, 800'000});
    kernel.before.stack_bytes = 65536;
    box.save(Log({.run = "a", .rank = 0}).run(kernel, 1 << 30));
    kernel.decision = "rebuilt";
    kernel.applied = true;
    kernel.build = "grf256+spillcost+sched+simd16+slm";

    kernel.after = measured("", {100'000, 700'000}, {1 << 19, 600'000}).after;
    box.save(Log({.run = "b", .rank = 0, .time_ms = 2000}).run(kernel, 1 << 30));
    for (const Arguments& command :
         {Arguments{"report"}, {"diff"}, {"check", "--max-traffic", "1"}}) {
        const Outcome outcome = box.zeshim(command, {{"COLUMNS", "80"}});
        INFO(outcome);
        CHECK(contains(outcome.out, "100,000"));
        for (const std::string& line : lines(outcome.out)) CHECK(line.size() <= 80);
    }
}

}  // namespace zeshim::test
