// What could make a rebuild hang, or run other code than the user asked for and the log says.

#include "tests/real/rig.hpp"

using namespace zeshim::test;

TEST_CASE("groups that wait for each other run a build that holds them all") {
    const auto [kind, device] = GENERATE(table<StackKind, std::string>(
        {{StackKind::current, "bmg"}, {StackKind::current, "dg2"}, {StackKind::old, "dg2"}}));
    Rig rig(kind, device);
    CAPTURE(rig.stack.name, device);
    rig.use_wrapper_driver();
    // The simulated device has 64 EUs: 512 threads as built, and 256 with twice the registers.
    const unsigned simd = rig.bare({module("grid_barrier"), "run=waits"}).simd_widths().at(0);
    const Arguments steps{module("grid_barrier"),
                          "items=" + std::to_string(16 * simd),
                          "count=16",
                          "run=waits",
                          "count=17",
                          "launch",
                          "count=16",
                          "launch",
                          "count=32",
                          "run=retries"};
    // The second run finds its searches in the cache.
    for (int run = 0; run < 2; ++run) {
        const Trial trial = rig.shimmed(steps);
        const std::uint64_t own = trial.log.kernel("waits").number("before_spill_bytes");
        std::vector<bool> ran_original;
        for (const Trial::Launch& launch : trial.launches()) {
            ran_original.push_back(launch.spill >= own / 2);
        }
        CHECK(ran_original == std::vector{false, true, false, false});
        CHECK(trial.log.launches("waits").sum("fallback_launches") == 1);
        CHECK(contains(trial.log.kernel("waits").text("detail"), "wait for each other"));
    }
}

TEST_CASE("a SIMD width that a variable sets stands") {
    Rig rig(StackKind::current, "pvc");
    rig.env = {{"IGC_ForceOCLSIMDWidth", "32"}};
    const Trial trial = rig.shimmed({module("mixed"), "run=spilling"}, untuned);
    CHECK(trial.simd_widths() == Sizes{32});
    CHECK(trial.registers() == Sizes{256});
    CHECK(contains(trial.log.kernel("spilling").text("detail"), "IGC_ForceOCLSIMDWidth=32"));
}

TEST_CASE("a register count that a variable sets stands") {
    const auto [name, value] = GENERATE(table<std::string, std::string>(
        {{"IGC_VISAOptions", "-TotalGRFNum 128"},
         {"IGC_TotalGRFNum", "128"},
         {"IGC_ExtraOCLOptions", "-ze-intel-128-GRF-per-thread"},
         {"NEO_ForceDefaultGrfCompilationMode", "1"},
         {"NEO_L0_InjectInternalBuildOptions", "-ze-intel-128-GRF-per-thread"}}));
    CAPTURE(name);
    Rig rig(StackKind::current, "bmg");
    rig.env = {{name, value}};
    const Trial trial = rig.shimmed({module("mixed"), "run=spilling"}, untuned);
    CHECK(trial.registers() == Sizes{128});
    CHECK(trial.log.verdict("spilling") == "skipped/pinned");
    CHECK(contains(trial.log.kernel("spilling").text("detail"), name));
}

TEST_CASE("so does one in the driver's file of keys, however that is typed") {
    Rig rig(StackKind::current, "bmg");
    // With such a file the driver reads no key from the environment.
    std::string keys = "\r\n  ForceDefaultGrfCompilationMode = 1\r\n";
    for (const auto& [name, value] : simulation_environment(rig.device)) {
        keys.append(name).append(" = ").append(value).append("\n");
    }
    rig.dir.write("igdrcl.config", keys);
    Command command = rig.shimmed_command({module("mixed"), "run=spilling"}, untuned);
    command.dir = rig.dir.path();
    CHECK(rig.trial(run_ok(command)).log.verdict("spilling") == "skipped/pinned");
}

TEST_CASE("a variable that is switched off, or sets something else, is no pin") {
    Rig rig(StackKind::current, "pvc");
    rig.env = {{"IGC_EnableOCLSIMD16", "1"},
               {"NEO_ForceDefaultGrfCompilationMode", "0"},
               {"IGC_VISAOptions", "-newspillcost"}};
    const Trial trial = rig.shimmed({module("mixed"), "run=spilling"}, untuned);
    CHECK(trial.log.kernel("spilling").text("build") == "grf256+simd16");
}

TEST_CASE("where the driver compiles every binary again, the original runs and the log says so") {
    Rig rig(StackKind::current, GENERATE("bmg", "pvc"));
    rig.env = {{"ONEAPI_PVC_SEND_WAR_WA", "0"}};
    const Trial trial = rig.shimmed({module("mixed"), "run=spilling"});
    CHECK(trial.registers() == Sizes{128});
    CHECK(trial.log.verdict("spilling") == "skipped/not_loadable");
    CHECK(trial.log.launches("spilling").sum("rebuilt_launches") == 0);
}

TEST_CASE("a driver that would compile a binary again if it could runs the chosen code") {
    Rig rig(StackKind::current, "bmg");
    rig.use_wrapper_driver();
    rig.env["RebuildPrecompiledKernels"] = "1";
    const Trial trial = rig.shimmed({module("workloads"), "run=reaction_rates"});
    CHECK(trial.log.kernel("reaction_rates").number("after_spill_bytes") == 0);
    CHECK(trial.registers() == Sizes{256});
    CHECK(trial.launches().at(0).spill == 0);
}

TEST_CASE("a program that is clean under ThreadSanitizer stays clean on the real driver") {
    Rig rig(StackKind::current, "bmg");
    rig.client = "client_tsan";
    const Arguments steps{module("workloads"), "run=gemm_tile", "run=reaction_rates", "execute"};
    REQUIRE(!contains(rig.bare(steps).err, "ThreadSanitizer"));
    // The second run finds its searches in the cache.
    for (int run = 0; run < 2; ++run) {
        const Trial trial = rig.shimmed(steps);
        CHECK(trial.registers() == Sizes{256, 256});
        CHECK(!contains(trial.err, "ThreadSanitizer"));
    }
}
