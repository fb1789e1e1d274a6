// Real programs from start to exit, and inspect on vLLM's largest library.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstdio>

#include "tests/applications/application.hpp"
#include "tests/bench/stopwatch.hpp"

namespace zeshim::test {
namespace {

// The driver's cache is warm, as on a user's second run. The two sides take turns.
void compare_with_bare(const char* title, Application& program, const Arguments& arguments) {
    program.env =
        merged(program.env, {{"NEO_CACHE_PERSISTENT", "1"}, {"NEO_CACHE_DIR", program.dir.path()}});
    REQUIRE(program.both(arguments).shimmed.log.of_type("kernel").sum("before_spill_bytes") == 0);
    std::vector<double> ratios;
    double bare = 0;
    for (int round = 0; round < 21; ++round) {
        bare = seconds_of([&] { run_ok(program.bare_command(arguments)); });
        ratios.push_back(seconds_of([&] { run_ok(program.shimmed_command(arguments)); }) / bare);
    }
    std::ranges::sort(ratios);
    std::printf("%s: %.3f times bare, which takes %.2f s\n", title, ratios[ratios.size() / 2],
                bare);
}

}  // namespace

TEST_CASE("healthy Python programs") {
    TritonPython triton;
    compare_with_bare("Triton", triton, {program_source("triton_model.py"), "scale", "BLOCK=1024"});
    DpnpPython dpnp;
    compare_with_bare("dpnp", dpnp, {program_source("arrays.py")});
}

TEST_CASE("one of twenty OpenMP regions") {
    OpenMpProgram program(Language::cxx);
    program.client = "openmp_regions";
    const double bare = seconds_of([&] { program.bare({}); });
    Trial trial;
    const double cold = seconds_of([&] { trial = program.shimmed({}); });
    const Records spans = trial.log.of_type("span");
    const Json wait = spans.where("kind", "wait").only();
    const Records own = spans.where("kind", "candidate").where("subject", wait.text("subject"));
    REQUIRE(trial.launches().at(0).spill == 0);
    std::printf(
        "OpenMP: %.1f s bare and %.1f s cold. It waited %.2f s for the region, whose %zu builds "
        "took %.2f s in all; %zu searches were dropped\n",
        bare, cold, wait.real("duration_ns") / 1e9, own.size(),
        static_cast<double>(own.sum("duration_ns")) / 1e9,
        trial.log.of_type("kernel").where("reason", "not_launched").size());
}

TEST_CASE("inspect as built") {
    const TempDir home;
    for (const Arguments& flags :
         {Arguments{"--set", "rebuild.use=original"}, Arguments{"--as-built"}}) {
        Command command =
            require_stack(StackKind::current)
                .command(joined({zeshim_command(), "inspect",
                                 vllm_library("libattn_kernels_xe_2.so"), "--device", "bmg"},
                                flags),
                         {{"HOME", home.path()}});
        command.argv = joined({require_tool("time"), "-f", "%e s, %M KiB"}, command.argv);
        std::printf("inspect %s: %s\n", flags.back().c_str(),
                    lines(run_ok(command).err).back().c_str());
    }
}

}  // namespace zeshim::test
