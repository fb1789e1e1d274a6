// `zeshim explain` after a run, against compiling the kernel, at two sizes.
#include <fmt/core.h>

#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <cstdio>

#include "tests/support/log.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

struct Cost {
    std::uint64_t instructions = 0;
    double compile_seconds = 0;
    double seconds = 0;
    double peak_mb = 0;
};

// One spilling loop after another, each on lines of its own.
std::string source_with(int loops) {
    std::string source =
        "kernel void k(global float4* out, global const float4* in, int rounds) {\n"
        "size_t id = get_global_id(0); float4 live[40];\n"
        "_Pragma(\"unroll\") for (int i = 0; i < 40; ++i) live[i] = in[id * 40 + i];\n";
    for (int loop = 0; loop < loops; ++loop) {
        source += fmt::format(
            "_Pragma(\"nounroll\") for (int round = 0; round < rounds + {0}; ++round)\n"
            "_Pragma(\"unroll\") for (int i = 0; i < 40; ++i)\n"
            "live[i] = fma(live[i], in[round + {0}], live[(i + 1) % 40]);\n",
            loop);
    }
    return source +
           "_Pragma(\"unroll\") for (int i = 0; i < 40; ++i) out[id * 40 + i] = live[i];}\n";
}

double seconds_of(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Cost cost_with(int loops) {
    const TempDir dir;
    const Environment shim = shim_environment(dir, "large_grf.enabled=false");
    Command client = require_stack(StackKind::current)
                         .simulate("bmg",
                                   {build_path("bin/client_linked"), "flags=-gline-tables-only",
                                    "source=" + dir.write("k.cl", source_with(loops)), "kernel=k"},
                                   shim);
    client.timeout_seconds = 3600;
    Cost cost{.compile_seconds = seconds_of([&] { run_ok(client); }), .seconds = 1e9};
    cost.instructions = read_logs(dir / "logs").kernel("k").number("before_instructions");

    // Its worker is among the processes of which this gives the largest.
    const Command explain{{require_tool("time"), "-f", "%M", zeshim_command(), "explain", "k",
                           "--listing", "-o", dir / "out"},
                          {{"ZESHIM_LOG_DIR", dir / "logs"}, {"ZESHIM_CACHE_DIR", dir / "cache"}}};
    for (int round = 0; round < 5; ++round) {
        cost.seconds = std::min(cost.seconds, seconds_of([&] {
                                    cost.peak_mb =
                                        std::stod(lines(run_ok(explain).err).back()) / 1024;
                                }));
    }
    REQUIRE(contains(read_file(dir / "out"), "FILL"));
    std::puts(
        fmt::format(
            "{:7} instructions: compiled in {:.2f} s; explained in {:.3f} s ({:.3f} of that) and "
            "{:.0f} MB",
            cost.instructions, cost.compile_seconds, cost.seconds,
            cost.seconds / cost.compile_seconds, cost.peak_mb)
            .c_str());
    return cost;
}

}  // namespace

TEST_CASE("explain") {
    const Cost small = cost_with(30);
    const Cost large = cost_with(300);
    std::puts(fmt::format(
                  "{:.1f} times the instructions: {:.1f} times the time, {:.1f} times the memory",
                  static_cast<double>(large.instructions) / static_cast<double>(small.instructions),
                  large.seconds / small.seconds, large.peak_mb / small.peak_mb)
                  .c_str());
}

}  // namespace zeshim::test
