#include "tests/real/rig.hpp"

using namespace zeshim::test;

TEST_CASE("the application's native binary never holds the shim's build") {
    Rig rig(StackKind::current, "dg2");
    rig.use_wrapper_driver();
    const std::string saved = rig.dir / "saved.bin";
    const Trial trial =
        rig.shimmed({"items=64", module("shared_state"), "run=fixed_group", "save=" + saved});
    REQUIRE(trial.launches().at(0).spill == 0);
    CHECK(rig.bare({"items=64", "native=" + saved, "run=fixed_group"}).launches().at(0).spill > 0);
}

TEST_CASE("a program of several inputs is rebuilt") {
    const StackKind kind = GENERATE(StackKind::current, StackKind::old);
    Rig rig(kind, "dg2");
    CAPTURE(rig.stack.name);
    const Trial trial =
        rig.shimmed({"also=" + kernel_file("library"), module("importer"), "run=importing"});
    CHECK(trial.log.verdict("importing") == "rebuilt/spills_less");
    if (kind == StackKind::current) CHECK(trial.registers() == Sizes{256});
}

TEST_CASE("an importer and its library stay untouched") {
    Rig rig(StackKind::current, "bmg");
    const Trial trial = rig.shimmed({"flags=-library-compilation", module("library"),
                                     module("importer"), "link", "run=importing", "execute"});
    CHECK(trial.registers() == Sizes{128});
    CHECK(trial.log.verdict("importing") == "skipped/imports");
}

TEST_CASE("an ahead-of-time binary is rebuilt from the SPIR-V in it, with its recorded options") {
    Rig rig(StackKind::current, "bmg");
    const auto build = [&](const std::string& name, const std::string& options) {
        run_ok(ocloc_command(StackKind::current,
                             {"compile", "-spirv_input", "-file", kernel_file("mixed"), "-device",
                              "bmg-g21", "-options", options, "-output", name, "-output_no_suffix",
                              "-out_dir", rig.dir.path()}));
        return "native=" + rig.dir / (name + ".bin");
    };
    const Trial plain =
        rig.shimmed({build("plain", "-cl-mad-enable"), "run=spilling", "run=healthy"});
    CHECK(plain.registers() == Sizes{256, 128});

    const Trial pinned =
        rig.shimmed({build("pinned", "-cl-intel-128-GRF-per-thread"), "run=spilling"});
    CHECK(pinned.registers() == Sizes{128});
    CHECK(contains(pinned.log.kernel("spilling").text("detail"), "the application set the size"));
}

TEST_CASE("a native binary is never rebuilt with other constants than its own") {
    Rig rig(StackKind::current, "bmg");
    const std::string binary = rig.dir / "constants.bin";
    rig.bare({"constant=7:1", module("constants"), "save=" + binary});
    const Trial trial = rig.shimmed({"native=" + binary, "run=specialised"});
    CHECK(trial.registers() == Sizes{256});
    CHECK(trial.log.kernel("specialised").number("after_local_bytes") == 1024);
}

TEST_CASE("a native binary without SPIR-V is left alone") {
    Rig rig(StackKind::old, "dg2");
    const std::string binary = rig.dir / "mixed.bin";
    rig.bare({module("mixed"), "save=" + binary});
    const Trial trial = rig.shimmed({"native=" + binary, "run=spilling"});
    CHECK(trial.log.verdict("spilling") == "skipped/no_spirv");
    CHECK(trial.log.kernel("spilling").number("before_registers") == 128);
}

TEST_CASE("a module that does not build gives the program the same error and log") {
    Rig rig(GENERATE(StackKind::current, StackKind::old), "dg2");
    CAPTURE(rig.stack.name);
    const Arguments steps{"native=" + rig.dir.write("bad", "\177ELF and no more")};
    const Outcome bare = run(rig.bare_command(steps));
    REQUIRE(contains(bare.err, "zeModuleCreate failed"));
    const Outcome shimmed = run(rig.shimmed_command(steps));
    CHECK(shimmed.status == bare.status);
    CHECK(shimmed.err == bare.err);
}

TEST_CASE("build options can be added and removed") {
    Rig rig(StackKind::current, "bmg");
    CHECK(rig.shimmed({module("mixed"), "run=healthy"},
                      "build.add_options=['-ze-opt-large-register-file']")
              .registers() == Sizes{256});
    CHECK(rig.shimmed({large_flags, module("mixed"), "run=healthy"},
                      "build.remove_options=['-ze-opt-large-register-file']")
              .registers() == Sizes{128});
}

TEST_CASE("a module is replaced only by one with the same kernels") {
    Rig rig(StackKind::current, "bmg");
    const std::string cured = compile_spirv(rig.dir, "cured", R"(
        kernel void spilling(global float4* out, global const float4* in, int n) { *out = in[n]; }
        kernel void healthy(global float4* out, global const float4* in, int n) { *out = in[n]; })");
    const Arguments steps{module("mixed"), "run=spilling"};
    const std::string hash = rig.shimmed(steps).log.kernel("spilling").text("module_hash");
    const auto replace_by = [&](const std::string& file) {
        rig.env["ZESHIM_CONFIG"] =
            rig.dir.write("rule.toml", "[[rule]]\nmatch.module = '" + hash +
                                           "'\nreplace.spirv = '" + file + "'\n");
        return rig.trial(run_ok(rig.shimmed_command(steps)));
    };

    const Trial replaced = replace_by(cured);
    CHECK(replaced.registers() == Sizes{128});
    CHECK(replaced.spills() == Sizes{0});

    const Trial refused = replace_by(kernel_file("workloads"));
    CHECK(refused.registers() == Sizes{256});
    CHECK(refused.log.of_type("note").where("reason", "replace_refused").size() == 1);
}

TEST_CASE("a crash of the compiler gives the program the same error and log") {
    Rig rig(StackKind::current, "bmg");
    const Arguments steps{module("compiler_crash")};
    const Outcome bare = run(rig.bare_command(steps));
    REQUIRE(contains(bare.err, "Internal Compiler Error"));
    // With an added option the shim's own build crashes first.
    const std::string settings = GENERATE("", "build.add_options=-cl-mad-enable");
    const Outcome shimmed = run(rig.shimmed_command(steps, settings));
    CHECK(shimmed.status == bare.status);
    CHECK(shimmed.out == bare.out);
    CHECK(shimmed.err == bare.err);
}

TEST_CASE("a module that needs too much scratch space builds with 256 registers") {
    Rig rig(StackKind::current, "bmg");
    const Arguments steps{module("too_much_scratch"), "kernel=huge"};
    REQUIRE(contains(run(rig.bare_command(steps)).err, "0x70000004"));
    CHECK(rig.shimmed(steps).log.verdict("huge") == "rebuilt/build_failed_at_default");
}
