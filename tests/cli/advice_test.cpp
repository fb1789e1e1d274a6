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

}  // namespace

TEST_CASE("advice names what limits occupancy") {
    CHECK(advice_on(Log().run(rebuilt("k", 4096, 0))).empty());
    CHECK(contains(advice_on(Log().run(rebuilt("k", 4096, 64))), "50%, limited by registers"));
    // One group of 48 threads leaves 16 of the 64 unused.
    CHECK(contains(advice_on(Log().run(kept("k", 64), 1, 768)), "75%, limited by group size"));
    log::Kernel local = kept("k", 64);
    local.before.local_bytes = local.after.local_bytes = 16384;
    CHECK(contains(advice_on(Log().run(local)),
                   "50%, limited by local memory: each group takes 16,384 of 131,072"));
}

TEST_CASE("advice offers a narrower width only where that would give a new build") {
    log::Kernel kernel = kept("k", 64);
    CHECK_FALSE(contains(advice_on(Log().run(kernel)), "narrow_simd"));
    const log::Candidate tried{kernel.kernel_id, "k", "grf256+simd8", "no_gain", "", {}, 1,
                               {256, 8, 96}};
    CHECK(contains(advice_on(Log().add(tried).run(kernel)), "simd8 was tried and spills 96 bytes"));
    kernel.simd_fixed = true;
    CHECK(contains(advice_on(Log().run(kernel)), "requires or observes its sub-group size"));

    kernel.untried = {"large_grf.narrow_simd"};
    kernel.lockstep_sign = "has a volatile access";
    const std::string advice = advice_on(Log().run(kernel));
    CHECK(contains(advice, "The kernel has a volatile access, so check first"));
    CHECK(advice.ends_with(
        "[[rule]]\nmatch = { device = \"dg2\", kernel = \"k\" }\nlarge_grf.narrow_simd = true\n"));
}

TEST_CASE("advice on local memory goes by the kernel's arrays, not by its spill") {
    log::Kernel kernel = kept("k", 300'000);
    kernel.before.local_bytes = kernel.after.local_bytes = 32768;
    kernel.array_bytes = 0;
    CHECK(contains(advice_on(Log().run(kernel)), "no private array"));
    CHECK_FALSE(contains(advice_on(Log().run(kernel)), "private_to_slm"));

    kernel.untried = {"private_to_slm.enabled"};
    kernel.array_bytes = 256;
    kernel.smallest_array_bytes = 64;
    CHECK(advice_on(Log().run(kernel, 1, 64))
              .ends_with(
                  "fit in local memory with groups of 64, but at only 12% occupancy.\n[[rule]]\n"
                  "match = { device = \"dg2\", kernel = \"k\" }\n"
                  "private_to_slm.enabled = true\nrebuild.min_occupancy = 0\n"));
    CHECK(contains(advice_on(Log().run(kernel, 1, 512)), "fit in local memory in part"));
    CHECK(advice_on(Log().run(kernel, 1, 513)).ends_with("would with groups of up to 512.\n"));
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
