#include <catch2/catch_test_macros.hpp>

#include "tests/cli/logs.hpp"

namespace zeshim::test {
namespace {

Json only_row(const Log& log) {
    const Sandbox box;
    box.save(log);
    return box.json({"report"})["kernels"].items().at(0);
}

// The sentences, and then the rule.
std::string advice_on(const Log& log) {
    const Json row = only_row(log);
    std::string advice;
    for (const Json& line : row["advice"].items()) advice += line.text() + '\n';
    if (row.has("rule")) advice += row.text("rule");
    UNSCOPED_INFO(advice);
    return advice;
}

std::string changes_for(const Log& log) {
    std::string changes;
    for (const Json& line : only_row(log)["source_changes"].items()) changes += line.text() + '\n';
    UNSCOPED_INFO(changes);
    return changes;
}

}  // namespace

TEST_CASE("advice names what limits occupancy") {
    CHECK(advice_on(Log().run(rebuilt("k", 4096, 0))).empty());
    // Nobody can act on the registers that a cure has added.
    CHECK_FALSE(contains(advice_on(Log().run(rebuilt("k", 4096, 64))), "Occupancy"));
    // One group of 48 threads leaves 16 of the 64 unused.
    CHECK(contains(advice_on(Log().run(kept("k", 64), 1, 768)), "75%, limited by group size"));
    log::Kernel local = kept("k", 64);
    local.before.local_bytes = local.after.local_bytes = 16384;
    CHECK(contains(advice_on(Log().run(local)),
                   "50%, limited by local memory: each group takes 16,384 of 131,072"));
}

TEST_CASE("a rule is offered only with the figures of its build") {
    log::Kernel kernel = kept("k", 64);
    CHECK_FALSE(contains(advice_on(Log().run(kernel)), "zeshim explain"));
    kernel.untried = {"large_grf.narrow_simd", "private_to_slm.enabled"};
    CHECK(advice_on(Log().run(kernel)).ends_with("`zeshim explain k` tries further cures.\n"));

    kernel.untried.clear();
    kernel.offered_keys = {"large_grf.narrow_simd", "x = 1\n[evil]"};
    kernel.lockstep_sign = "has a volatile access";
    const log::Candidate offered{kernel.kernel_id, "k", "grf256+simd8", "offered", "", {}, 1,
                                 {256, 8, 32}};
    const std::string advice = advice_on(Log().add(offered).run(kernel));
    CHECK(contains(advice, "it runs as grf256+simd8: it spills 32 bytes"));
    CHECK(contains(advice, "The kernel has a volatile access, so check first"));
    CHECK(advice.ends_with(
        "[[rule]]\nmatch = { device = \"dg2\", kernel = \"k\" }\nlarge_grf.narrow_simd = true\n"));
}

TEST_CASE("no source change is offered that would fail a launch") {
    log::Kernel kernel = rebuilt("_ZTS4Ring", 4096, 0);
    CHECK(contains(changes_for(Log().run(kernel, 1, 512)), "grf_size<256>"));
    CHECK(changes_for(Log().run(kernel, 1, 1024)).empty());
    CHECK(changes_for(Log().run(kernel, 1, 64).launch(kernel, 1, 1024)).empty());
    CHECK(contains(changes_for(Log().add(kernel)), "groups of more than 512 may then fail"));

    // A variable acts on the program's other kernels too.
    kernel.name = "_ZTSN6Kokkos4Impl7WrapperI8JacobianEE";
    CHECK(changes_for(Log().run(kernel)).starts_with("Set `IGC_TotalGRFNum=256 "));
    CHECK(changes_for(Log().run(kernel).run(healthy("other"), 1, 1024)).starts_with("Keep zeshim"));
}

TEST_CASE("a source change covers each step of the recipe, in the kernel's own language alone") {
    log::Kernel kernel = rebuilt("k", 4096, 0);
    kernel.language = "opencl_c";
    // The compiler had chosen 256 by itself, and would not with another spill cost.
    kernel.before.registers = 256;
    kernel.build = "grf256+spillcost+simd16";
    const std::string changes = changes_for(Log().run(kernel));
    for (const char* part :
         {"num-thread-per-eu 4", "-newspillcost", "intel_reqd_sub_group_size(16)"})
        CHECK(contains(changes, part));
    CHECK_FALSE(contains(changes, "Triton"));

    kernel.language = "triton";
    kernel.build = "grf320";
    CHECK(changes_for(Log().run(kernel)).starts_with("Set `IGC_TotalGRFNum=320 "));
    kernel.build = "grf256+slm";
    CHECK(changes_for(Log().run(kernel)).empty());
}

TEST_CASE("a rule names its kernel alone, whatever the name holds") {
    log::Kernel kernel = rebuilt("k\"*", 64, 0);
    kernel.applied = false;
    const Sandbox box;
    box.dir.write("rule.toml", only_row(Log().run(kernel)).text("rule"));
    const auto is_hit = [&](const std::string& name) {
        return contains(
            box.output({"config", "explain", name, "--device", "dg2", "--config", "rule.toml"}),
            "rule.toml:3");
    };
    CHECK(is_hit("k\"*"));
    CHECK_FALSE(is_hit("k\"other"));
}

TEST_CASE("rebuild.queries is offered only where the program went by the original's limit") {
    const auto is_offered = [](std::uint32_t items, bool asked_limit, bool asked_count) {
        const log::Kernel kernel = rebuilt("k", 64, 0);
        const log::Launches asking{.kernel_id = kernel.kernel_id,
                                   .launches = 1,
                                   .fallback_launches = 1,
                                   .asked_group_limit = asked_limit,
                                   .asked_group_count = asked_count};
        return contains(advice_on(Log().run(kernel, 1, items).add(asking)),
                        "rebuild.queries = \"rebuilt\"");
    };
    CHECK(is_offered(1024, true, false));
    CHECK(is_offered(64, false, true));
    CHECK_FALSE(is_offered(1024, false, false));
    CHECK_FALSE(is_offered(64, true, false));
}

TEST_CASE("whether a spill matters goes by its loops, its size and its share of the code") {
    const auto grade = [](std::uint32_t bytes, std::uint32_t fills, std::uint32_t in_loops) {
        log::Kernel kernel = kept("k", bytes);
        kernel.before.instructions = 1000;
        kernel.before.spill_fills = fills;
        kernel.before.loop_spill_accesses = in_loops;
        return only_row(Log().run(kernel)).text("spill_matters");
    };
    CHECK(grade(896, 10, 1) == "likely");
    CHECK(grade(832, 10, 1) == "possibly");
    CHECK(grade(9000, 51, 0) == "possibly");
    CHECK(grade(9000, 50, 0) == "unlikely");
}

TEST_CASE("a healthy kernel is told of idle lanes, and of a width that pressure has cost") {
    log::Kernel kernel = healthy("k");
    kernel.before.simd = 32;
    CHECK(contains(advice_on(Log().run(kernel, 1, 4)),
                   "Groups of 4 leave 88% of the lanes idle at SIMD32"));
    CHECK(advice_on(Log().run(kernel, 1, 16)).empty());

    kernel.before.simd = 8;
    kernel.simd_required = false;
    kernel.before.peak_live_registers = 64;
    CHECK(advice_on(Log().run(kernel)).empty());
    kernel.before.peak_live_registers = 100;
    CHECK(contains(advice_on(Log().run(kernel)), "likely cost it SIMD16"));
    CHECK(only_row(Log().run(kernel)).text("pressure") == "high");
    kernel.simd_required = true;
    CHECK(advice_on(Log().run(kernel)).empty());
}

}  // namespace zeshim::test
