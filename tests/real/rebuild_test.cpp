#include "tests/real/rig.hpp"

using namespace zeshim::test;

TEST_CASE("a spilling kernel launches large, and its healthy neighbour as it was") {
    Rig rig(StackKind::current, GENERATE("bmg", "dg2", "pvc", "mtl-h", "lnl-m"));
    CAPTURE(rig.device);
    const Arguments steps{module("mixed"), "run=spilling", "run=healthy", "execute"};
    const Trial bare = rig.bare(steps);
    REQUIRE(bare.registers() == Sizes{128, 128});

    const Trial trial = rig.shimmed(steps, std::string(untuned) + "large_grf.narrow_simd=false");
    CHECK(trial.registers() == Sizes{256, 128});
    CHECK(trial.simd_widths() == bare.simd_widths());
    CHECK(dispatches(trial.out).at(1).line == dispatches(bare.out).at(1).line);
    CHECK(trial.spills() == bare.spills());
    CHECK(trial.err == bare.err);  // the build log
    CHECK(trial.log.verdict("healthy") == "healthy/no_spill");

    const Json record = trial.log.kernel("spilling");
    INFO(record);
    CHECK(rig.device.starts_with(record.text("device")));
    CHECK(record.flag("applied"));
    CHECK(record.number("before_registers") == 128);
    CHECK(record.number("after_registers") == 256);
    CHECK(record.number("before_spill_bytes") == bare.spills().at(0));
    CHECK(record.number("after_spill_bytes") ==
          rig.bare(joined({large_flags}, steps)).spills().at(0));
    CHECK(record.number("before_simd") == bare.simd_widths().at(0));
    CHECK(record.number("before_threads_per_eu") == 2 * record.number("after_threads_per_eu"));
    CHECK_FALSE(record.flag("spill_rounded"));
    CHECK(record.real("cost_ms") > 0);
}

TEST_CASE("the old driver's figures are logged, and marked as rounded") {
    Rig rig(StackKind::old, GENERATE("dg2", "pvc"));
    const Trial trial = rig.shimmed({module("mixed"), "run=spilling"});
    const Json record = trial.log.kernel("spilling");
    INFO(record);
    CHECK(record.text("decision") == "rebuilt");
    CHECK(record.number("before_registers") == 128);
    CHECK(record.number("after_registers") == 256);
    CHECK(record.number("after_spill_bytes") < record.number("before_spill_bytes"));
    CHECK(record.flag("spill_rounded"));
}

TEST_CASE("by default each of the demo's workloads is cured") {
    Rig rig(StackKind::current, GENERATE("bmg", "pvc"));
    const Trial trial = rig.shimmed(
        {module("workloads"), "run=gemm_tile", "run=attention_row", "run=reaction_rates"});
    INFO(trial.log);
    CHECK(trial.registers() == Sizes{256, 256, 256});
    for (const Json& kernel : trial.log.of_type("kernel")) {
        CHECK(kernel.number("before_loop_spill_accesses") > 0);
        CHECK(kernel.number("after_spill_bytes") == 0);
    }
}

TEST_CASE("observe mode decides and logs, and the program sees no difference") {
    Rig rig(StackKind::current, "bmg");
    const Arguments steps{module("mixed"), "run=spilling", "suggest", "most-groups"};
    const Outcome bare = rig.bare(steps);
    const Trial trial = rig.shimmed(steps, "mode=observe");
    CHECK(trial.out == bare.out);
    CHECK(trial.log.verdict("spilling") == "rebuilt/spills_less");
    CHECK_FALSE(trial.log.kernel("spilling").flag("applied"));
}

TEST_CASE("a spill at the threshold is left alone") {
    Rig rig(StackKind::current, "bmg");
    const Arguments steps{module("mixed"), "run=spilling"};
    const unsigned spill = rig.bare(steps).spills().at(0);
    const std::string key = "large_grf.spill_threshold=";
    const Trial at = rig.shimmed(steps, key + std::to_string(spill));
    CHECK(at.registers() == Sizes{128});
    CHECK(at.log.verdict("spilling") == "healthy/below_threshold");
    CHECK(rig.shimmed(steps, key + std::to_string(spill - 1)).registers() == Sizes{256});
}

TEST_CASE("a size pinned by a build option stands") {
    const std::string pin =
        GENERATE("-ze-intel-128-GRF-per-thread", "-cl-intel-128-GRF-per-thread",
                 "-ze-exp-register-file-size 128", "-ze-opt-regular-grf-kernel spilling");
    CAPTURE(pin);
    Rig rig(StackKind::current, "bmg");
    const Trial trial = rig.shimmed({"flags=" + pin, module("mixed"), "run=spilling"});
    CHECK(trial.registers() == Sizes{128});
    CHECK(contains(trial.log.kernel("spilling").text("detail"), "the application set the size"));
}

TEST_CASE("a size pinned inside the SPIR-V stands") {
    Rig rig(StackKind::current, "bmg");
    const Trial trial = rig.shimmed({module("pinned"), "run=pinned"}, untuned);
    CHECK(trial.registers() == Sizes{128});
    CHECK(trial.log.verdict("pinned") == "skipped/pinned");
}

TEST_CASE("the compiler's auto option is no pin") {
    Rig rig(StackKind::current, "bmg");
    const Trial trial = rig.shimmed(
        {"flags=-ze-intel-enable-auto-large-GRF-mode", module("mixed"), "run=spilling"});
    CHECK(trial.registers() == Sizes{256});
    CHECK(trial.log.kernel("spilling").text("reason") != "pinned");
}

TEST_CASE("specialisation constants carry over") {
    Rig rig(StackKind::current, "bmg");
    const Trial trial = rig.shimmed({module("constants"), "run=specialised", "constant=7:1",
                                     module("constants"), "run=specialised"});
    CHECK(trial.registers() == Sizes{128, 256});
    const Json record = trial.log.of_type("kernel").where("decision", "rebuilt").only();
    CHECK(record.number("after_local_bytes") == 1024);
}

TEST_CASE("a required group that the large build cannot take keeps the original") {
    const StackKind kind = GENERATE(StackKind::current, StackKind::old);
    Rig rig(kind, "pvc");
    const Trial trial =
        rig.shimmed({module("wide_group"), "items=1024", "run=wide_group"}, untuned);
    CHECK(trial.log.verdict("wide_group") == "skipped/group_too_small");
    CHECK(trial.spills().at(0) > 0);
    if (kind == StackKind::current) CHECK(trial.registers() == Sizes{128});
}

TEST_CASE("a device without large GRF is not tried") {
    Rig rig(GENERATE(StackKind::current, StackKind::old), "tgllp");
    rig.env["ForceDeviceId"] = "9a49";  // the old driver gives a simulated one none
    CAPTURE(rig.stack.name);
    const Arguments steps{module("mixed"), "run=spilling", module("workloads"), "run=gemm_tile"};
    const Trial bare = rig.bare(steps);
    REQUIRE(bare.spills().at(1) > 0);
    const Trial trial = rig.shimmed(steps, untuned);
    CHECK(trial.out == bare.out);
    CHECK(trial.log.of_type("candidate").empty());
    CHECK(trial.log.verdict("gemm_tile") == "skipped/no_larger_size");
}

TEST_CASE("a device that sizes registers itself keeps its choice") {
    Rig rig(StackKind::current, "ptl-h");
    const Arguments steps{module("mixed"), "run=spilling", "run=healthy"};
    const Trial bare = rig.bare(steps);
    const Trial trial = rig.shimmed(steps);
    CHECK(trial.out == bare.out);
    CHECK(trial.log.kernel("spilling").number("before_registers") == bare.registers().at(0));
    CHECK(trial.log.of_type("candidate").empty());
}

TEST_CASE("a register size can be forced and forbidden") {
    Rig rig(StackKind::current, "bmg");
    CHECK(rig.shimmed({module("mixed"), "run=healthy"}, "registers.force=256").registers() ==
          Sizes{256});
    const Trial trial = rig.shimmed({module("mixed"), "run=spilling"},
                                    std::string(untuned) + "registers.forbid=[256]");
    CHECK(trial.registers() == Sizes{128});
    CHECK(trial.log.verdict("spilling") == "skipped/forbidden");

    rig.device = "ptl-h";
    CHECK(rig.shimmed({module("mixed"), "run=healthy"}, "registers.force=160").registers() ==
          Sizes{160});
}

TEST_CASE("narrow_simd cures what 256 registers alone do not") {
    const StackKind kind = GENERATE(StackKind::current, StackKind::old);
    Rig rig(kind, "pvc");
    CAPTURE(rig.stack.name);
    const Arguments steps{module("mixed"), "run=spilling"};
    const Trial wide = rig.shimmed(steps, "large_grf.narrow_simd=false");
    REQUIRE(wide.log.kernel("spilling").number("after_spill_bytes") > 0);
    const Trial trial = rig.shimmed(steps);
    CHECK(trial.log.kernel("spilling").number("after_spill_bytes") == 0);
    CHECK(trial.log.kernel("spilling").text("build") == "grf256+simd16");
    if (kind == StackKind::old) return;
    CHECK(trial.registers() == Sizes{256});
    CHECK(trial.simd_widths() == Sizes{16});
}

TEST_CASE("narrow_simd spares kernels that require or observe their width") {
    Rig rig(StackKind::current, "pvc");
    const Arguments steps{module("sub_groups"), "run=requires_width", "run=observes_width"};
    const Sizes widths = rig.bare(steps).simd_widths();
    const Trial trial = rig.shimmed(steps, "large_grf.narrow_simd=true");
    CHECK(trial.simd_widths() == widths);
    CHECK(trial.log.kernel("requires_width").flag("simd_fixed"));
    CHECK(trial.log.kernel("observes_width").flag("simd_fixed"));
}

TEST_CASE("the loader's leak checker finds every handle of the shim's released") {
    Rig rig(StackKind::current, "bmg");
    rig.env = {{"ZE_ENABLE_VALIDATION_LAYER", "1"}, {"ZEL_ENABLE_BASIC_LEAK_CHECKER", "1"}};
    const Trial trial =
        rig.shimmed({module("workloads"), "run=gemm_tile", "run=reaction_rates", "execute",
                     module("shared_state"), "items=64", "run=fixed_group"});
    CHECK(contains(trial.err, "zeKernelDestroy"));
    CHECK_FALSE(contains(trial.err, "LEAK"));
    CHECK(trial.registers().at(0) == 256);
}

TEST_CASE("a group with more threads than a subslice holds goes to the original") {
    // The driver answers 1024 for both. A subslice has 8 EUs, and the kernel is SIMD16.
    const unsigned registers = GENERATE(320, 448);
    Rig rig(StackKind::current, "nvl-p");
    const std::string force = "registers.force=" + std::to_string(registers);
    const Json kernel = rig.shimmed({module("mixed"), "kernel=spilling"}, unlaunched_too + force)
                            .log.kernel("spilling");
    const std::uint64_t limit = 8 * kernel.number("after_threads_per_eu") * 16;
    REQUIRE(limit < kernel.number("before_max_group_items"));
    CHECK(kernel.number("after_max_group_items") == limit);

    const Trial trial =
        rig.shimmed({module("mixed"), "items=" + std::to_string(limit), "run=spilling",
                     "group=" + std::to_string(limit + 16), "launch"},
                    force);
    CHECK(trial.registers() ==
          Sizes{registers, static_cast<unsigned>(kernel.number("before_registers"))});
}
