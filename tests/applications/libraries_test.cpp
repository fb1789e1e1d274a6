// oneDNN, dpnp and Intel's profiling library.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "formats/native/container.hpp"
#include "tests/applications/application.hpp"

namespace zeshim::test {
namespace {

struct OneDnn : Application {
    OneDnn() : Application("sycl", "onednn_attention") {
        dir.write("vendors/intel.icd",
                  require_stack_file("opencl/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so"));
        env["OCL_ICD_VENDORS"] = dir / "vendors";
    }
};

void replace_each(std::string& text, std::string_view old, std::string_view with) {
    for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos;)
        text.replace(at, old.size(), with);
}

}  // namespace

TEST_CASE_METHOD(OneDnn, "oneDNN: fused attention keeps its spliced code, from whichever release") {
    const auto [plain, trial] = both({"512"}, "dump.enabled=true\ndump.dir=" + dir / "dumps");
    REQUIRE(plain.launches().at(0).kernel == "micro_sdpa");
    REQUIRE(plain.launches().at(0).spill > 0);
    CHECK(trial.launches().at(0).spill == plain.launches().at(0).spill);
    CHECK(trial.log.verdict("micro_sdpa") == "skipped/not_reproduced");

    std::string binary;
    for (const std::string& file : list_files(dir / "dumps")) {
        if (file.ends_with(".bin") && contains(read_file(file), ".text.micro_sdpa"))
            binary = read_file(file);
    }
    binary.replace(binary.find("'1.", binary.find("version:")), 5, "'1.50");
    client = "client_linked";
    const auto verdict = [&] {
        const Arguments steps{"native=" + dir.write("other.bin", binary), "kernel=micro_sdpa"};
        return shimmed(steps, unlaunched_too).log.verdict("micro_sdpa");
    };
    CHECK(verdict() == "skipped/inline_assembly");
    // Each of the other two marks would do alone.
    REQUIRE(contains(binary, "0xcafefa"));
    replace_each(binary, "0xcafefa", "0xcafe00");
    CHECK(verdict() == "skipped/inline_assembly");
    CHECK(native::has_resized_code(as_bytes(binary)));
}

TEST_CASE_METHOD(DpnpPython, "dpnp: its kernels run as they were built, on both adapters") {
    env["SYCL_UR_USE_LEVEL_ZERO_V2"] = GENERATE("0", "1");
    const auto [plain, trial] = both({program_source("arrays.py")});
    REQUIRE(plain.launches().size() >= 4);
    CHECK(trial.lines_starting("launched ") == plain.lines_starting("launched "));
    CHECK(report({})["totals"].number("launches") == plain.launches().size());

    const Trial forced = shimmed({program_source("arrays.py")}, "rebuild.use=grf256");
    CHECK(std::ranges::count(forced.registers(), 256) >= 3);
}

TEST_CASE("PTI: a profiler sees each launch once, in both load orders") {
    Application program("sycl", "sycl_client");
    const std::string profiler = build_path("bin/profiler.so");
    program.env = merged(program.env, {{"ZE_ENABLE_TRACING_LAYER", "1"},
                                       {"WRAPPER_FINISHES_EVENTS", "1"},
                                       {"SYCL_UR_USE_LEVEL_ZERO_V2", "0"},
                                       {"LD_PRELOAD", profiler}});
    const Trial plain = program.bare({"plain"});
    REQUIRE(plain.lines_starting("profiled ") ==
            Arguments{"profiled Spilling", "profiled Healthy"});
    for (const std::string& order :
         {profiler + ':' + shim_library(), shim_library() + ':' + profiler}) {
        program.env["LD_PRELOAD"] = order;
        const Trial trial = program.shimmed({"plain"});
        CHECK(trial.registers() == Sizes{256, 128});
        CHECK(trial.lines_starting("profiled ") == plain.lines_starting("profiled "));
    }
}

}  // namespace zeshim::test
