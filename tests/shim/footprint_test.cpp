// What the shim costs a process. These need a shim that is built without sanitizers.

#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "tests/shim/hosts.hpp"
#include "tests/shim/scenario.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

std::int64_t heap_bytes() {
    const struct mallinfo2 info = mallinfo2();
    return static_cast<std::int64_t>(info.uordblks + info.hblkhd);
}

// The heap's growth over the cycles that follow a warm-up.
std::int64_t growth(App& app, int cycles, const std::function<void(int)>& cycle) {
    app.script.reuse_addresses = true;
    app.script.keep_history = false;
    for (int i = 0; i < cycles / 10; ++i) cycle(cycles + i);
    const std::int64_t before = heap_bytes();
    for (int i = 0; i < cycles; ++i) cycle(i);
    return heap_bytes() - before;
}

constexpr std::int64_t flat_bytes = 256 << 10;

}  // namespace

TEST_CASE("a bystander behaves as before, reads no configuration and writes no file") {
    const TempDir dir;
    const std::string source = dir.write("source.cpp", "int f() { return 1; }\n");
    const Arguments argv =
        GENERATE_REF(Arguments{"sh", "-c", "grep Threads /proc/$$/status; ls /proc/$$/fd; exit 3"},
                     Arguments{require_tool("python3"), "-c",
                               "import ctypes, ssl; print(ctypes.CDLL(None).abs(-2))"},
                     Arguments{COMPILER, "-S", "-o", "-", source}, Arguments{LINKED_HOST});
    const Outcome bare = run({argv});
    const Outcome shimmed = run({argv, host_environment(dir, {{"ZESHIM_CONFIG", source}})});
    CAPTURE(argv, shimmed);
    CHECK(shimmed.status == bare.status);
    CHECK(shimmed.out == bare.out);
    CHECK(shimmed.err == bare.err);
    CHECK(list_files(dir.path()) == Strings{source});
    CHECK(!exists(dir / "logs"));
}

TEST_CASE("a program built with AddressSanitizer starts, and still finds its own bugs") {
    const TempDir dir;
    const std::string source = dir.write("asan.cpp",
                                         "int main(int argc, char**) { int* p = new int(7); delete "
                                         "p; return argc > 1 ? *p : 0; }\n");
    run_ok({{COMPILER, "-fsanitize=address", "-o", dir / "asan", source}});
    const Arguments program{"env", "-u", "ASAN_OPTIONS", dir / "asan"};
    CHECK(run_ok({program, shim_environment(dir)}).err.empty());
    CHECK(contains(run({joined(program, {"bug"}), shim_environment(dir)}).err,
                   "heap-use-after-free"));
}

TEST_CASE("under the command, so does one that has default options of its own") {
    const TempDir dir;
    const std::string source = dir.write("asan.cpp", R"(
        extern "C" const char* __asan_default_options() { return "detect_leaks=0"; }
        int main() {})");
    run_ok({{COMPILER, "-fsanitize=address", "-o", dir / "asan", source}});
    const Outcome outcome =
        run({{"env", "-u", "ASAN_OPTIONS", zeshim_command(), "run", "--quiet", "--", dir / "asan"},
             {{"HOME", dir.path()}}});
    CAPTURE(outcome);
    CHECK(outcome.status == 0);
}

TEST_CASE("a threaded program that is clean under ThreadSanitizer stays clean") {
    const TempDir dir;
    const Outcome outcome =
        run({{build_path("bin/shim_host_tsan"), "threads"}, host_environment(dir)});
    CAPTURE(outcome);
    CHECK(outcome.status == 0);
    CHECK(outcome.err.empty());
    CHECK(read_logs(dir / "logs").launches("spilling").sum("rebuilt_launches") == 12);
}

TEST_CASE("a program with megabytes of thread-local data gets its rebuild") {
    const TempDir dir;
    const std::string program = GENERATE("bin/shim_host_4080", "bin/shim_host_8180");
    const Outcome outcome = run({{build_path(program), "plugin"}, host_environment(dir)});
    CAPTURE(program, outcome);
    CHECK(outcome.status == 0);
    CHECK(outcome.out == workload_output);
    CHECK(read_logs(dir / "logs").of_type("note").empty());
}

TEST_CASE("the library exports only its hooks") {
    const Strings symbols = lines(
        run_ok({{"nm", "-D", "--defined-only", "--format=just-symbols", shim_library()}}).out);
    CHECK(symbols.size() > 20);
    for (const std::string& symbol : symbols) {
        CAPTURE(symbol);
        const bool level_zero = symbol.starts_with("ze") && symbol.find('_') == std::string::npos;
        CHECK((level_zero || symbol == "dlsym" || symbol == "__asan_default_options"));
    }
}

TEST_CASE("the library needs nothing but libc") {
    const std::string dynamic = run_ok({{"readelf", "-d", shim_library()}}).out;
    CHECK(contains(dynamic, "[libc.so.6]"));
    for (const std::string& line : lines(dynamic)) {
        CAPTURE(line);
        CHECK((!contains(line, "NEEDED") || contains(line, "[libc.so") ||
               contains(line, "[ld-linux")));
    }
}

TEST_CASE("workers that Python spawns each get the shim and a log") {
    const TempDir dir;
    const std::string script = dir.write("spawn.py", R"(
import ctypes, multiprocessing, sys
def work(plugin):
    ctypes.CDLL(plugin).run_plugin()
if __name__ == "__main__":
    work(sys.argv[1])
    for _ in range(2):
        worker = multiprocessing.get_context("spawn").Process(target=work, args=(sys.argv[1],))
        worker.start()
        worker.join()
)");
    const Outcome outcome =
        run_ok({{require_tool("python3"), script, PLUGIN}, host_environment(dir)});
    CHECK(outcome.out == fmt::format("{0}{0}{0}", workload_output));
    CHECK(list_files(dir / "logs").size() == 3);
    CHECK(read_logs(dir / "logs").launches("spilling").sum("launches") == 6);
}

TEST_CASE("a million kernels, each created, launched and destroyed, leave memory flat") {
    const Run run = scenario({}, [](App& app) {
        ze_module_handle_t module = app.build(spirv_with({"spilling", "healthy"}));
        CHECK(growth(app, 1'000'000, [&](int i) {
                  ze_kernel_handle_t kernel =
                      app.kernel(module, i % 10 == 0 ? "spilling" : "healthy");
                  if (i % 5 == 0) app.launch(kernel);
                  app.destroy(kernel);
              }) < flat_bytes);
    });
    CHECK(run.log.size() < 100);
    CHECK(run.log.of_type("launches").sum("launches") == 220'000);
}

// The counts of up to 1,024 destroyed kernels wait for the next flush, which a timer can bring
// forward. So the heap is a sawtooth, whose troughs must not rise.
TEST_CASE("thousands of different modules leave memory flat") {
    const TempDir logs;
    scenario({.env = {{"ZESHIM_LOG_DIR", logs.path()}}}, [](App& app) {
        constexpr int tooth = 1100;
        const Bytes code = build_spirv({{{"spilling"}}, {{1}}});
        std::vector<std::int64_t> heap;
        heap.reserve(std::size_t{6} * tooth);
        growth(app, 5 * tooth, [&](int i) {
            ze_module_handle_t module = app.build(code, "", {{1, i}});
            ze_kernel_handle_t kernel = app.kernel(module, "spilling");
            app.launch(kernel);
            app.destroy(kernel);
            app.destroy(module);
            heap.push_back(heap_bytes());
        });
        const std::int64_t first_trough = std::ranges::min(std::span(heap).first(tooth));
        CHECK(std::ranges::min(std::span(heap).last(tooth)) - first_trough < flat_bytes);
        CHECK(std::ranges::max(heap) - first_trough < 4 << 20);
    });
}

TEST_CASE("the shim holds at most one copy of a module, and frees it with the module") {
    constexpr std::int64_t size = 16 << 20;
    scenario({}, [](App& app) {
        const Bytes code = build_spirv({.kernels = {{"healthy"}}, .filler_bytes = size});
        const std::int64_t before = heap_bytes();
        ze_module_handle_t module = app.build(code);
        app.destroy(app.kernel(module, "healthy"));
        // The other copy is the driver's.
        CHECK(heap_bytes() - before < 2 * size + flat_bytes);
        app.destroy(module);
        CHECK(heap_bytes() - before < flat_bytes);
    });
}

TEST_CASE("a program that writes to its closed stdout and stderr reaches no file of the shim's") {
    scenario({}, [](App& app) {
        const std::array saved{dup(STDOUT_FILENO), dup(STDERR_FILENO)};
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        int arrived = 0;
        std::jthread writer([&](const std::stop_token& stop) {
            while (!stop.stop_requested()) {
                for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
                    arrived += write(stream, "text", 4) > 0 ? 1 : 0;
                }
            }
        });
        for (int i = 0; i < 30; ++i)
            app.run_kernel(mixed_module(), "spilling", fmt::format("-D{}", i));
        writer = {};
        dup2(saved[0], STDOUT_FILENO);
        dup2(saved[1], STDERR_FILENO);
        CHECK(arrived == 0);
        CHECK(app.ran() == Strings(30, "spilling/256"));
    });
}

// UBSan needs descriptors of its own.
TEST_CASE("a log that cannot be opened for lack of descriptors shows that more was due") {
    const Run run = scenario({}, [](App& app) {
        launch_spilling(app);
        const std::string path = list_files(std::getenv("ZESHIM_LOG_DIR")).at(0);
        rlimit usual{};
        getrlimit(RLIMIT_NOFILE, &usual);
        const rlimit none{0, usual.rlim_max};
        ze_module_handle_t module = app.build(spirv_with({"during"}));
        const int log = open(path.c_str(), O_RDONLY | O_CLOEXEC);
        setrlimit(RLIMIT_NOFILE, &none);
        app.kernel(module, "during");
        char last = 0;
        const ssize_t got = pread(log, &last, 1, lseek(log, -1, SEEK_END));
        close(log);
        setrlimit(RLIMIT_NOFILE, &usual);
        CHECK((got == 1 && last == '}'));
    });
    CHECK(run.log.verdict("during") == "healthy/no_spill");
}

}  // namespace zeshim::test
