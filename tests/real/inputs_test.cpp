// Modules that come as neither SPIR-V nor one device's binary with SPIR-V in it.

#include "tests/real/rig.hpp"

using namespace zeshim::test;

TEST_CASE("an archive's member is rebuilt with its own options") {
    Rig rig(StackKind::current, "bmg");
    // From SPIR-V the members share one copy of it, and from source each has its own.
    const Arguments input = GENERATE(Arguments{"-spirv_input", "-file", kernel_file("mixed")},
                                     Arguments{"-file", KERNEL_SOURCES "/mixed.cl"});
    run_ok(ocloc_command(
        StackKind::current,
        joined({"compile", "-device", "pvc,bmg,dg2", "-options", std::string("-I") + KERNEL_SOURCES,
                "-device_options", "dg2", "-cl-intel-128-GRF-per-thread", "-output_no_suffix",
                "-output", "archive", "-out_dir", rig.dir.path()},
               input)));
    const Arguments steps{"native=" + rig.dir / "archive", "items=64", "run=spilling",
                          "run=healthy"};
    CHECK(rig.shimmed(steps).registers() == Sizes{256, 128});
    rig.device = "dg2";
    CHECK(rig.shimmed(steps, untuned).log.verdict("spilling") == "skipped/pinned");
}

TEST_CASE("an archive that lacks the device is rebuilt from what the driver compiled") {
    Rig rig(StackKind::current, "bmg");
    run_ok(ocloc_command(StackKind::current, {"compile", "-device", "pvc,dg2", "-spirv_input",
                                              "-file", kernel_file("mixed"), "-output_no_suffix",
                                              "-output", "archive", "-out_dir", rig.dir.path()}));
    CHECK(rig.shimmed({"native=" + rig.dir / "archive", "items=64", "run=spilling"}).registers() ==
          Sizes{256});
}

TEST_CASE("OpenCL C is rebuilt from the SPIR-V that the driver made of it") {
    Rig rig(StackKind::current, "bmg");
    const std::string source =
        rig.dir.write("mixed.cl", read_file(KERNEL_SOURCES "/mixed.cl") + '\0');
    const Arguments steps{std::string("flags=-cl-std=CL2.0 -I") + KERNEL_SOURCES,
                          "source=" + source, "items=64", "run=spilling", "run=healthy"};
    const Trial trial = rig.shimmed(steps, "dump.enabled=true");
    CHECK(trial.registers() == Sizes{256, 128});
    CHECK(trial.log.where("reason", "dumped").size() == 2);
    CHECK(rig.shimmed(steps, "build.add_options=-ze-opt-large-register-file").registers() ==
          Sizes{256, 256});
}

TEST_CASE("a cached binary with no SPIR-V in it is cured in later runs too") {
    const bool is_linked = GENERATE(false, true);
    // The old driver keeps SPIR-V in none, and the current one in none that was linked.
    Rig rig(is_linked ? StackKind::current : StackKind::old, "dg2");
    rig.use_wrapper_driver();
    const std::string saved = rig.dir / "saved.bin";
    const std::string kernel = is_linked ? "importing" : "spilling";
    const Arguments build = is_linked
                                ? Arguments{"also=" + kernel_file("library"), module("importer")}
                                : Arguments{module("mixed")};
    rig.shimmed(joined(build, {"save=" + saved}));

    const Arguments later{"native=" + saved, "items=64", "run=" + kernel};
    CHECK(rig.shimmed(later).launches().at(0).spill == 0);
    CHECK(rig.shimmed(later, "cache.enabled=false").log.verdict(kernel) == "skipped/no_spirv");
}
