#include "tests/real/rig.hpp"

using namespace zeshim::test;

namespace {

// On each of DPC++'s two adapters.
struct SyclRig : Rig {
    SyclRig() : Rig(StackKind::current, "bmg") {
        stack.library_path.push_back(require_stack_file("sycl/lib"));
        client = "sycl_client";
        env = {{"ONEAPI_DEVICE_SELECTOR", "level_zero:gpu"},
               {"SYCL_UR_USE_LEVEL_ZERO_V2", GENERATE("0", "1")}};
        UNSCOPED_INFO("v2 adapter: " << env["SYCL_UR_USE_LEVEL_ZERO_V2"]);
        use_wrapper_driver();
    }
};

}  // namespace

TEST_CASE("SYCL: a spilling kernel launches large, and a healthy one as it was") {
    SyclRig rig;
    REQUIRE(rig.bare({"plain"}).registers() == Sizes{128, 128});
    const Trial trial = rig.shimmed({"plain"});
    CHECK(trial.registers() == Sizes{256, 128});
    CHECK(trial.log.verdict("_ZTS8Spilling") == "rebuilt/spills_less");
    CHECK(trial.log.launches("_ZTS7Healthy").sum("launches") == 1);
}

TEST_CASE("SYCL: 1024-item groups still run, where a blind rebuild stops the program") {
    SyclRig rig;
    CHECK(rig.shimmed({"alternate"}).registers() == Sizes{256, 128, 256, 128});
    rig.env["SYCL_PROGRAM_COMPILE_OPTIONS"] = "-ze-opt-large-register-file";
    CHECK(run(rig.bare_command({"alternate"})).status != 0);
}

TEST_CASE("SYCL: a kernel with a device_global gets a sibling, and keeps its original") {
    SyclRig rig;
    const Trial trial = rig.shimmed({"device_global"});
    CHECK(trial.registers() == Sizes{256, 128});
    CHECK(trial.log.kernel("_ZTS10UsesGlobal")["shared_variables"].dump() == R"(["factor"])");
}

TEST_CASE("SYCL: an assert stops no rebuild, its own kernel's included") {
    SyclRig rig;
    rig.client = "sycl_one_module_client";
    CHECK(rig.shimmed({"assert"}).registers() == Sizes{256, 256});
}

TEST_CASE("SYCL: of an archive for several devices the loaded member is rebuilt") {
    SyclRig rig;
    rig.client = "sycl_archive_client";
    CHECK(rig.shimmed({"assert"}).registers() == Sizes{256, 256});
    CHECK(rig.shimmed({"device_global"}).registers() == Sizes{256, 128});
    // Its member was built with the option for an automatic size.
    rig.device = "pvc";
    const Trial trial = rig.shimmed({"plain"}, "large_grf.narrow_simd=true");
    REQUIRE(rig.bare({"plain"}).launches().at(0).spill > 0);
    CHECK(trial.launches().at(0).spill == 0);
}

TEST_CASE(
    "SYCL: groups of the kernel's limit run its rebuild under the rule that the report offers") {
    SyclRig rig;
    CHECK(rig.shimmed({"by_limit"}).registers().back() == 128);
    const Json kernel = rig.report({"--decision", "unused"})["kernels"].items().at(0);
    rig.env["ZESHIM_CONFIG"] = rig.dir.write("rule.toml", kernel.text("rule"));
    CHECK(rig.shimmed({"by_limit"}).registers().back() == 256);

    // A group that the program chose by itself would stay as large.
    rig.env.erase("ZESHIM_CONFIG");
    rig.shimmed({"alternate"});
    CHECK(!contains(rig.report({}).dump(), "rebuild.queries"));
}

TEST_CASE("SYCL: a reduction, which goes by the device's limit, runs its rebuild as advised") {
    SyclRig rig;
    CHECK(rig.shimmed({"reduction"}).registers().back() == 128);
    CHECK(contains(rig.report({}).dump(), "SYCL_REDUCTION_PREFERRED_WORKGROUP_SIZE=gpu:512"));
    rig.env["SYCL_REDUCTION_PREFERRED_WORKGROUP_SIZE"] = "gpu:512";
    CHECK(rig.shimmed({"reduction"}).registers().back() == 256);
}

TEST_CASE("SYCL: specialisation constants carry over") {
    SyclRig rig;
    // With its default constant the kernel is empty, and would be compiled SIMD32.
    const Sizes widths = rig.bare({"constants"}).simd_widths();
    REQUIRE(widths == Sizes{32, 16});
    const Trial trial = rig.shimmed({"constants"});
    CHECK(trial.registers() == Sizes{128, 256});
    CHECK(trial.simd_widths() == widths);
}

TEST_CASE("SYCL: an ESIMD kernel's spill, which the driver does not report, is found and cured") {
    SyclRig rig;
    rig.client = "esimd_client";
    const Trial trial = rig.shimmed({});
    // The second group has more threads than a subslice holds with 256 registers.
    CHECK(trial.registers() == Sizes{256, 128});
    const Json kernel = trial.log.kernel("_ZTS12ExplicitSimd");
    CHECK(kernel.number("before_spill_bytes") > 0);
    CHECK(kernel.number("after_spill_bytes") == 0);
}

TEST_CASE("SYCL: an ESIMD kernel from the persistent cache is not taken for an edited one") {
    SyclRig rig;
    rig.client = "esimd_client";
    rig.env["SYCL_CACHE_PERSISTENT"] = "1";
    rig.env["SYCL_CACHE_DIR"] = rig.dir / "sycl-cache";
    rig.bare({});
    CHECK(rig.shimmed({}).registers() == Sizes{256, 128});
}

TEST_CASE("SYCL: grf_size is a pin") {
    SyclRig rig;
    const Trial trial = rig.shimmed({"grf_size"});
    CHECK(trial.registers() == Sizes{128});
    CHECK(contains(trial.log.kernel("_ZTS6Pinned").text("detail"), "the application set the size"));
}

TEST_CASE(
    "SYCL: the persistent cache holds the program's own build, which is rebuilt when loaded") {
    SyclRig rig;
    rig.env["SYCL_CACHE_PERSISTENT"] = "1";
    rig.env["SYCL_CACHE_DIR"] = rig.dir / "sycl-cache";
    const Trial first = rig.shimmed({"plain"});
    CHECK(first.registers() == Sizes{256, 128});
    CHECK(rig.bare({"plain"}).registers() == Sizes{128, 128});

    const Trial second = rig.shimmed({"plain"});
    CHECK(second.registers() == Sizes{256, 128});
    const std::string hash = first.log.kernel("_ZTS8Spilling").text("module_hash");
    CHECK(second.log.kernel("_ZTS8Spilling").has("binary_hash"));
    CHECK(second.log.kernel("_ZTS8Spilling").text("module_hash") == hash);

    rig.env["ZESHIM_CONFIG"] =
        rig.dir.write("rule.toml", "[[rule]]\nmatch.module = '" + hash + "'\nmode = 'observe'");
    CHECK(rig.shimmed({"plain"}).registers() == Sizes{128, 128});
}

TEST_CASE("SYCL: timing leaves the program running") {
    SyclRig rig;
    rig.env["UR_L0_USE_IMMEDIATE_COMMANDLISTS"] = GENERATE("0", "1");
    const Trial trial = rig.shimmed({"alternate"}, "timing.enabled=true");
    CHECK(trial.registers() == Sizes{256, 128, 256, 128});
    CHECK(trial.log.of_type("note").where("reason", "timing_failed").empty());
}

TEST_CASE("SYCL: with and without profiling, a timed launch makes no query that would wait") {
    SyclRig rig;
    rig.device = GENERATE("bmg", "pvc");
    rig.env["UR_L0_USE_IMMEDIATE_COMMANDLISTS"] = "1";
    // Under this name the shim does not know the no-GPU mode, and reads events as on a GPU.
    rig.env["NEO_SetCommandStreamReceiver"] = "1";
    rig.env["SetCommandStreamReceiver"] = "-1";
    const Trial bare = rig.bare({"profiled"});
    const Trial timed = rig.shimmed({"profiled"}, "timing.enabled=true\nrebuild.select=measure");
    CHECK(timed.launches().size() == 12);
    CHECK(timed.lines_starting("queried with").size() ==
          bare.lines_starting("queried with").size());
    CHECK(timed.lines_starting("queried safely").size() >
          bare.lines_starting("queried safely").size());
    CHECK(timed.log.where("level", "warning").empty());
}

TEST_CASE("SYCL: run --simulate needs no variable of the user's") {
    Rig rig(StackKind::current, "");
    rig.stack.library_path.push_back(require_stack_file("sycl/lib"));
    const Command client = rig.stack.command({build_path("bin/sycl_client"), "plain"});
    const Outcome outcome = run(
        {joined({zeshim_command(), "run", "--simulate", GENERATE("bmg", "ptl"), "--"}, client.argv),
         {{"HOME", rig.dir.path()}, {"ZESHIM_SITE_CONFIG", "/dev/null"}}});
    INFO(outcome);
    CHECK(outcome.status == 0);
    CHECK(contains(outcome.err, "2 launches"));
}
