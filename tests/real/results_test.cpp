// Whole SYCL programs on the CPU driver, which runs their kernels.

#include <algorithm>

#include "tests/real/rig.hpp"
#include "tests/tools/user.hpp"

using namespace zeshim::test;

namespace {

const Arguments& all_programs() {
    static const Arguments names{"usm",          "groups", "threads",    "buffers",
                                 "local_memory", "arrays", "reductions", "constants",
                                 "globals",      "assert", "limits"};
    return names;
}

struct CpuRig : Rig {
    CpuRig() : Rig(StackKind::new_loader, "") {
        const std::string driver = build_path("lib/libzeshim_cpu_driver.so");
        require_that(exists(driver), "OpenCL's headers");
        stack.library_path.push_back(require_stack_file("sycl/lib"));
        client = "sycl_results_client";
        env = merged(require_cpu_opencl(), {{"ZE_ENABLE_ALT_DRIVERS", driver},
                                            {"ONEAPI_DEVICE_SELECTOR", "level_zero:gpu"},
                                            {"SYCL_REDUCTION_PREFERRED_WORKGROUP_SIZE", "gpu:256"},
                                            {"SYCL_UR_USE_LEVEL_ZERO_V2", GENERATE("0", "1")}});
    }
};

std::vector<std::string> results_of(const Trial& trial) {
    CHECK(trial.err.empty());
    return trial.lines_starting("result ");
}

// For the kernel with this in its name: such as "256/16", for each launch.
std::vector<std::string> builds_of(const Trial& trial, std::string_view part) {
    std::vector<std::string> builds;
    for (const Trial::Launch& launch : trial.launches()) {
        if (!contains(launch.kernel, part)) continue;
        builds.push_back(std::to_string(launch.registers) + "/" + std::to_string(launch.simd) +
                         (launch.spill == 0 ? "" : " spilling"));
    }
    return builds;
}

}  // namespace

TEST_CASE("SYCL programs compute the same under each policy") {
    struct Policy {
        const char* settings;
        const char* kernel;
        const char* first_build;
    };
    CpuRig rig;
    const std::vector<std::string> expected = results_of(rig.bare(all_programs()));
    REQUIRE(expected.size() == all_programs().size());
    for (const auto& [settings, kernel, first_build] : std::initializer_list<Policy>{
             {"", "HeavyGlobal", "256/16"},
             {"", "HeavySum", "256/16"},
             {"", "HeavyConstant", "256/16"},
             {"large_grf.narrow_simd=true", "WideBuffer", "256/16"},
             {"private_to_slm.enabled=true\nmax_group_size=64", "ArrayOfItsOwn", "128/16"},
             {"rebuild.queries=rebuilt", "HeavyAtItsLimit", "256/16"},
             {"large_grf.enabled=false\nregisters.force=256", "HeavyAssert", "256/16"},
             {"registers.forbid=[128]", "HeavyLocal", "256/16"},
             {"build.add_options=-DUNUSED", "HeavyStep", "256/16"},
             {"launch_fallback.mode=always", "HeavyStep", "256/16"},
             {"timing.enabled=true", "HeavyStep", "256/16"},
             {"rebuild.select=measure\nlarge_grf.narrow_simd=true", "HeavyStep", "256/16"},
             {"mode=observe", "HeavyStep", "128/16 spilling"}}) {
        CAPTURE(rig.env["SYCL_UR_USE_LEVEL_ZERO_V2"], settings);
        const Trial trial = rig.shimmed(all_programs(), settings);
        CHECK(results_of(trial) == expected);
        CHECK(builds_of(trial, kernel).at(0) == first_build);
        CHECK(trial.log.where("level", "warning").empty());
    }
}

TEST_CASE("SYCL programs compute the same when launches change over in mid-run") {
    CpuRig rig;
    rig.env["CPU_DRIVER_CHANGEOVER"] = "2";
    const std::string settings = "rebuild.wait=never\ncache.enabled=false";
    for (const char* program :
         {"usm", "threads", "buffers", "local_memory", "constants", "globals"}) {
        CAPTURE(rig.env["SYCL_UR_USE_LEVEL_ZERO_V2"], program);
        const Trial trial = rig.shimmed({program}, settings);
        CHECK(results_of(trial) == results_of(rig.bare({program})));
        const Sizes registers = trial.registers();
        CHECK(registers.at(1) == 128);
        CHECK(std::ranges::count(registers, 256) >= 2);
    }
}

TEST_CASE(
    "a SYCL program's builds race, with and without its own profiling, and it computes the same") {
    CpuRig rig;
    rig.env["CPU_DRIVER_SEED"] = "1";
    for (const std::string program : {"slowed", "slowed_profiled", "unmoved"}) {
        CAPTURE(rig.env["SYCL_UR_USE_LEVEL_ZERO_V2"], program);
        const Trial trial = rig.shimmed({program}, "rebuild.select=remeasure");
        CHECK(results_of(trial) == results_of(rig.bare({program})));
        CHECK(trial.launches().size() == 61);
        CHECK(trial.registers().back() == (program == "unmoved" ? 256 : 128));
        CHECK(trial.log.of_type("race").only().text("winner") ==
              (program == "unmoved" ? "grf256" : "original"));
        // A barrier would take no time, and the kernel takes over a millisecond.
        const std::vector<std::string> profiled = trial.lines_starting("profiled ");
        CHECK(profiled.size() == (program.ends_with("profiled") ? 1 : 0));
        for (const std::string& line : profiled)
            CHECK(std::stoul(line.substr(line.rfind(' ') + 1)) > 70'000);
    }
}

TEST_CASE("doctor's self-test runs each cure, and finds a wrong result") {
    const std::string driver = build_path("lib/libzeshim_cpu_driver.so");
    require_that(exists(driver), "OpenCL's headers");
    const TempDir dir;
    const auto self_test = [&](const char* drops) {
        const Environment env{{"ZE_ENABLE_ALT_DRIVERS", driver},
                              {"CPU_DRIVER_DROPS", drops},
                              {"HOME", dir.path()},
                              {"ZESHIM_SITE_CONFIG", "/dev/null"}};
        Stack stack = require_stack(StackKind::new_loader);
        stack.library_path.push_back(require_stack_file("sycl/lib"));
        return run(stack.command({zeshim_command(), "doctor", "--self-test"},
                                 merged(require_cpu_opencl(), env)));
    };
    const Outcome sound = self_test("0");
    CHECK(has_line(sound, {"none", "original", "4,096", "correct", "100.0 us", "1.00"}));
    CHECK(has_line(sound, {"large GRF", "grf256", "correct", "0.50"}));
    CHECK(has_line(sound, {"gathering", "none", "correct"}));
    CHECK(has_line(sound, {"large GRF", "grf256", "correct", "1.80"}));
    CHECK(has_line(sound, {"other spill cost", "correct"}));
    CHECK(has_line(sound, {"schedule for pressure", "correct"}));
    CHECK(has_line(sound, {"narrow SIMD", "simd16", "correct", "0.80"}));
    CHECK(has_line(sound, {"local memory", "slm", "correct", "1.50"}));
    CHECK(sound.status == 0);

    const Outcome faulty = self_test("1");
    CHECK(has_line(faulty, {"PROBLEM", "large GRF", "wrong results"}));
    CHECK(has_line(faulty, {"local memory", "correct"}));
    CHECK(faulty.status == 1);
}

TEST_CASE("a SYCL assert that fails in a rebuild is reported as without zeshim") {
    CpuRig rig;
    const Outcome bare = run(rig.bare_command({"failing_assert"}));
    REQUIRE(contains(bare.err, "global id: [70,0,0]"));
    const Trial trial = rig.trial(run(rig.shimmed_command({"failing_assert"})));
    CHECK(trial.registers().back() == 256);
    CHECK(trial.status == bare.status);
    CHECK(trial.err == bare.err);
}

TEST_CASE("the SYCL programs' results show an argument that a rebuild did not get") {
    CpuRig rig;
    rig.env["CPU_DRIVER_DROPS"] = "1";
    for (const char* program : {"usm", "groups", "threads", "buffers", "arrays", "constants"}) {
        CAPTURE(rig.env["SYCL_UR_USE_LEVEL_ZERO_V2"], program);
        CHECK(results_of(rig.shimmed({program})) != results_of(rig.bare({program})));
    }
}
