// `zeshim explain` after a run, against compiling the kernel, at two sizes.
#include <fmt/core.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdio>

#include "tests/bench/stopwatch.hpp"
#include "tests/support/log.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

// A loop that spills, and then others on lines of their own. If all spilled, the compiler would
// take nine minutes over the larger kernel.
std::string source_with(int loops) {
    std::string source = read_file(source_path("tests/kernels/pressure.h")) +
                         "kernel void k(PARAMETERS) { SPILL(1.0f);\n";
    for (int loop = 0; loop < loops; ++loop) {
        source += fmt::format(
            "_Pragma(\"nounroll\") for (int round = 0; round < rounds + {0}; ++round)\n"
            "_Pragma(\"unroll\") for (int i = 0; i < 70; ++i) sum = fma(sum, sum.yzwx, {0}.5f);\n",
            loop);
    }
    return source + "out[id + 1024] = sum; }\n";
}

struct Kernel {
    explicit Kernel(int loops) {
        Command client =
            require_stack(StackKind::current)
                .simulate("bmg",
                          {build_path("bin/client_linked"), "flags=-gline-tables-only",
                           "source=" + dir.write("k.cl", source_with(loops)), "kernel=k"},
                          shim_environment(dir, "large_grf.enabled=false"));
        client.timeout_seconds = 3600;
        compile_seconds = seconds_of([&] { run_ok(client); });
        instructions = read_logs(dir / "logs").kernel("k").real("before_instructions");
    }

    // `time` gives the peak of the command or of its worker, whichever is greater.
    void explain() {
        const Command command{
            {require_tool("time"), "-f", "%M", zeshim_command(), "explain", "k", "--listing", "-o",
             dir / "out"},
            {{"ZESHIM_LOG_DIR", dir / "logs"}, {"ZESHIM_CACHE_DIR", dir / "cache"}}};
        seconds = std::min(seconds, seconds_of([&] {
                               peak_mb = std::stod(lines(run_ok(command).err).back()) / 1024;
                           }));
        REQUIRE(contains(read_file(dir / "out"), "FILL"));
    }

    TempDir dir;
    double instructions = 0;
    double compile_seconds = 0;
    double seconds = 1e9;
    double peak_mb = 0;
};

}  // namespace

TEST_CASE("explain") {
    Kernel small(32);
    Kernel large(350);
    for (int round = 0; round < 7; ++round) {
        small.explain();
        large.explain();
    }
    for (const Kernel* each : {&small, &large}) {
        std::printf(
            "%7.0f instructions: compiled in %.2f s; explained in %.3f s (%.3f of that) and %.0f "
            "MB\n",
            each->instructions, each->compile_seconds, each->seconds,
            each->seconds / each->compile_seconds, each->peak_mb);
    }
    std::printf("%.1f times the instructions: %.1f times the time, %.1f times the memory\n",
                large.instructions / small.instructions, large.seconds / small.seconds,
                large.peak_mb / small.peak_mb);
}

}  // namespace zeshim::test
