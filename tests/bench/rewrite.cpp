// The time to move the attention kernel's arrays, against the time to compile that kernel.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <cstdio>

#include "tests/spirv/modules.hpp"

namespace zeshim::test {
namespace {

template <typename Work>
double best_milliseconds(int runs, const Work& work) {
    using Clock = std::chrono::steady_clock;
    auto best = Clock::duration::max();
    for (int run = 0; run < runs; ++run) {
        const auto start = Clock::now();
        work();
        best = std::min(best, Clock::now() - start);
    }
    return std::chrono::duration<double, std::milli>(best).count();
}

double compile_milliseconds(ByteView module, const std::string& kernel) {
    const TempDir dir;
    const Command command =
        ocloc_command(StackKind::current,
                      {"compile", "-spirv_input", "-file", save(dir, "k.spv", cut(module, kernel)),
                       "-device", "bmg", "-out_dir", dir.path()});
    return best_milliseconds(5, [&] { run_ok(command); });
}

}  // namespace

TEST_CASE("rewrite") {
    const Bytes module = load(kernel_file("attention"));
    const auto rewrite = [&] { return move_arrays(module, "attention", {64, 65536}); };
    REQUIRE(rewrite().local_bytes == 65536);
    const double rewriting = best_milliseconds(50, rewrite);
    // A trivial kernel stands for the cost of starting the compiler, which an application pays
    // once.
    const double compiling =
        compile_milliseconds(module, "attention") - compile_milliseconds(module, "copy");
    std::printf("read, cut and rewrite  %9.3f ms\n", rewriting);
    std::printf("compile for bmg        %9.3f ms\n", compiling);
    std::printf("ratio                  %9.3f %%  (target: under 5)\n",
                100 * rewriting / compiling);
}

}  // namespace zeshim::test
