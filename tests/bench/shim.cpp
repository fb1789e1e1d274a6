// What the shim costs on Intel's real driver: `bench_shim
// [launch|build|unlaunched|reading|scaling|start-up]`.
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <sstream>

#include "tests/support/log.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

std::vector<double> numbers(const std::string& output) {
    std::istringstream stream(output);
    std::vector<double> found;
    for (double number = 0; stream >> number;) found.push_back(number);
    return found;
}

Command probe(StackKind kind, const Arguments& argv, const Environment& env) {
    Command command =
        require_stack(kind).simulate(kind == StackKind::old ? "dg2" : "bmg", argv, env);
    command.env.erase("PrintKernelDispatchParameters");
    command.timeout_seconds = 3600;
    return command;
}

double instructions(StackKind kind, const Arguments& work, const Environment& env) {
    const TempDir dir;
    Command command =
        probe(kind, joined({build_path("bin/launch_probe"), kernel_file("mixed")}, work), env);
    command.argv = joined({require_tool("valgrind"), "--tool=callgrind", "--instr-atstart=no",
                           "--collect-atstart=no", "--callgrind-out-file=" + dir / "counts"},
                          command.argv);
    const std::string report = run_ok(command).err;
    const std::string marker = "Collected :";
    return numbers(report.substr(report.rfind(marker) + marker.size())).at(0) / 1000;
}

void compare_launch(const char* what, StackKind kind, const Arguments& bare_work,
                    const Arguments& shim_work, const char* target,
                    const std::string& settings = "") {
    const TempDir dir;
    const double bare = instructions(kind, bare_work, {});
    const double traced = instructions(kind, bare_work, {{"ZE_ENABLE_TRACING_LAYER", "1"}});
    // No worker starts under Valgrind, so a run without it fills the cache.
    run_ok(probe(kind, joined({build_path("bin/launch_probe"), kernel_file("mixed")}, shim_work),
                 shim_environment(dir, settings)));
    const double shim = instructions(kind, shim_work, shim_environment(dir, settings));
    std::printf("%-44s %6.0f %+8.0f %+6.0f %7.3f  %s\n", what, bare, traced - bare, shim - bare,
                shim / bare, target);
}

// Kernels that differ, so that the compiler cannot share work between them.
std::string generate(const TempDir& dir, int spilling, int healthy) {
    std::string source = read_file(source_path("tests/kernels/pressure.h"));
    for (int i = 0; i < spilling + healthy; ++i) {
        const std::string scale = std::to_string(i + 2) + ".0f";
        source += "kernel void k" + std::to_string(i) + "(PARAMETERS) { " +
                  (i < spilling ? "SPILL(" : "KEEP_LIVE(8, ") + scale + "); }\n";
    }
    return compile_spirv(dir, "generated", source);
}

struct BuildCost {
    double bare_ms, longest_create_ms, added_ms, first_launch, all_launches, baseline, warm_ms,
        heap_bytes;
};

BuildCost measure_build(const std::string& module, int rounds, bool baseline,
                        const std::string& settings = "") {
    const TempDir dir;
    Arguments argv{build_path("bin/build_probe"), module, std::to_string(rounds)};
    if (baseline) argv.emplace_back("baseline");
    const auto got =
        numbers(run_ok(probe(StackKind::current, argv, shim_environment(dir, settings))).out);
    return {got.at(0), got.at(1), got.at(2), got.at(3), got.at(4), got.at(5), got.at(6), got.at(7)};
}

void print_cold(const char* what, const BuildCost& cost) {
    std::printf("%-34s %9.3f %10.3f %9.3f %13.3f %7.3f", what, cost.bare_ms, cost.longest_create_ms,
                cost.added_ms, cost.first_launch, cost.all_launches);
}

double start_milliseconds(std::string variable) {
    std::string program = "/bin/true";
    const std::array<char*, 2> argv{program.data(), nullptr};
    const std::array<char*, 2> env{variable.data(), nullptr};
    const auto start = std::chrono::steady_clock::now();
    pid_t child = 0;
    if (posix_spawn(&child, argv[0], nullptr, nullptr, argv.data(), env.data()) != 0) FAIL(program);
    waitpid(child, nullptr, 0);
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    return took.count();
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

}  // namespace

TEST_CASE("launch") {
    const auto same = [](const char* what, StackKind kind, const Arguments& work,
                         const char* target = "1.02") {
        compare_launch(what, kind, work, work, target);
    };
    std::printf("%-44s %6s %8s %6s %7s  %s\n", "instructions for one launch", "bare", "tracing",
                "shim", "ratio", "target");
    same("healthy kernel", StackKind::old, {"healthy", "plain"});
    same("rebuilt kernel", StackKind::old, {"spilling", "plain"});
    same("100,000 live kernels", StackKind::old, {"healthy", "plain", "100000"});
    for (const std::string kernel : {"healthy", "spilling"}) {
        compare_launch(("emulated against by hand, " + kernel).c_str(), StackKind::old,
                       {kernel, "by-hand"}, {kernel, "with-arguments"}, "1.10");
    }
    same("current driver", StackKind::current, {"healthy", "plain"});
    // The no-GPU mode ends a race at the first launch, and leaves the state of one that is settled.
    for (const std::string work : {"plain", "by-hand"}) {
        for (const std::string select : {"static", "measure"}) {
            compare_launch(("rebuilt, " + work + ", select = " + select).c_str(),
                           StackKind::current, {"spilling", work}, {"spilling", work}, "",
                           "rebuild.select=" + select);
        }
    }
    compare_launch("rebuilt, by a rule by size", StackKind::current, {"spilling", "plain"},
                   {"spilling", "plain"}, "", "rebuild.use=grf256, original from 1024");
    compare_launch("the same, in two sizes by turns", StackKind::current, {"spilling", "two-sizes"},
                   {"spilling", "two-sizes"}, "", "rebuild.use=grf256, original from 1024");
    same("current driver, with arguments", StackKind::current, {"healthy", "with-arguments"},
         "1.10");
    same("current driver, with arguments, rebuilt", StackKind::current,
         {"spilling", "with-arguments"}, "1.10");
    same("current driver, setters and launch", StackKind::current, {"healthy", "by-hand"}, "");

    const TempDir dir;
    const auto figures = [&](StackKind kind, const char* work) {
        const Arguments argv{build_path("bin/launch_probe"), kernel_file("mixed"), "healthy", work};
        return numbers(run_ok(probe(kind, argv, shim_environment(dir))).out);
    };
    const auto threads = figures(StackKind::old, "threads");
    std::printf("time over bare: %.3f with one thread, %.3f with two\n", threads.at(0),
                threads.at(1));
    const auto memory = figures(StackKind::current, "memory");
    std::printf("heap growth over 1,000,000 launches: %.0f bytes bare, %.0f with the shim\n",
                memory.at(0), memory.at(1));
}

TEST_CASE("build") {
    const TempDir dir;
    std::printf("%-34s %9s %10s %9s %13s %7s %9s %14s\n", "module and all kernels", "bare ms",
                "create ms", "added ms", "first launch", "all", "baseline", "warm ms/kernel");
    const std::string healthy = generate(dir, 0, 5);
    print_cold("5 healthy", measure_build(healthy, 101, false));
    std::puts("");
    run_ok(ocloc_command(StackKind::current,
                         {"compile", "-spirv_input", "-file", healthy, "-device", "bmg",
                          "-output_no_suffix", "-out_dir", dir / "native"}));
    print_cold("5 healthy, native binary", measure_build(dir / "native/generated.bin", 501, false));
    std::puts("");

    const auto print_rebuilt = [](const char* what, const BuildCost& cost, int spilling) {
        print_cold(what, cost);
        std::printf(" %9.3f %14.3f\n", cost.baseline, cost.warm_ms / spilling);
    };
    const std::string one = generate(dir, 1, 99);
    print_rebuilt("1 spilling of 100", measure_build(one, 7, true), 1);
    print_cold("the same with wait = never", measure_build(one, 7, false, "rebuild.wait=never"));
    std::puts("");
    print_rebuilt("100 spilling", measure_build(generate(dir, 100, 0), 3, true), 100);
}

TEST_CASE("unlaunched") {
    const TempDir dir;
    const Arguments argv{build_path("bin/build_probe"), generate(dir, 1, 0), "100", "unlaunched"};
    const auto seconds = [&](const Environment& env) {
        const auto start = std::chrono::steady_clock::now();
        run_ok(probe(StackKind::current, argv, env));
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    std::vector<double> ratios;
    for (int round = 0; round < 3; ++round) {
        const TempDir home;
        ratios.push_back(seconds(shim_environment(home)) / seconds({}));
    }
    std::printf("100 spilling modules, created and destroyed: %.3f times the bare time to exit\n",
                median(ratios));
}

TEST_CASE("reading") {
    // Beside a compiler that is loaded from here there is no libiga.
    const TempDir blind;
    const Stack reading = require_stack(StackKind::current);
    Stack not_reading = reading;
    std::filesystem::create_symlink(reading.library_path.at(0) + "/libigc.so.2",
                                    blind / "libigc.so.2");
    not_reading.library_path.insert(not_reading.library_path.begin(), blind.path());

    std::printf("%-16s %12s %7s %12s %9s  %s\n", "first candidate", "instructions", "builds",
                "unread ms", "ratio", "target");
    for (const std::string name : {"gemm_tile", "attention_row"}) {
        const auto search = [&](const Stack& stack) {
            const TempDir dir;
            const Arguments argv{build_path("bin/client_linked"),
                                 "module=" + kernel_file("workloads"), "run=" + name};
            run_ok(stack.simulate(
                "bmg", argv, merged(shim_environment(dir), {{"ZESHIM_LOG_DIR", dir / "log"}})));
            return read_logs(dir / "log");
        };
        std::vector<double> without;
        std::vector<double> with;
        for (int round = 0; round < 21; ++round) {
            without.push_back(search(not_reading).kernel(name).real("cost_ms"));
            with.push_back(search(reading).kernel(name).real("cost_ms"));
        }
        const Records log = search(reading);
        std::printf("%-16s %12lu %7zu %12.1f %9.3f  1.10\n", name.c_str(),
                    log.kernel(name).number("before_instructions"), log.of_type("candidate").size(),
                    median(without), median(with) / median(without));
    }
}

TEST_CASE("scaling") {
    const TempDir dir;
    std::printf("the shim's own cost, warm, with one kernel in ten spilling\n");
    for (const int kernels : {20, 50}) {
        const BuildCost few =
            measure_build(generate(dir, kernels / 10, kernels / 10 * 9), 3, false);
        const BuildCost many = measure_build(generate(dir, kernels, kernels * 9), 3, false);
        std::printf("%3d kernels %8.3f ms %8.0f KiB\n", kernels, few.warm_ms,
                    few.heap_bytes / 1024);
        std::printf("%3d kernels %8.3f ms %8.0f KiB\n", 10 * kernels, many.warm_ms,
                    many.heap_bytes / 1024);
        std::printf("ratio       %8.2f    %8.2f      (target: at most 10)\n",
                    many.warm_ms / few.warm_ms, many.heap_bytes / few.heap_bytes);
    }
}

TEST_CASE("start-up") {
    std::vector<double> without;
    std::vector<double> with;
    for (int round = 0; round < 2000; ++round) {
        without.push_back(start_milliseconds("LD_PRELOAD="));
        with.push_back(start_milliseconds("LD_PRELOAD=" + shim_library()));
    }
    const double bare = median(without);
    const double shim = median(with);
    std::printf("/bin/true: %.3f ms bare, %.3f ms preloaded, %+.3f ms (target: 0.5)\n", bare, shim,
                shim - bare);
}

}  // namespace zeshim::test
