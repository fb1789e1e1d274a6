// Where candidates are built, and what the application is spared by that.
#include <filesystem>

#include "tests/real/rig.hpp"

using namespace zeshim::test;

namespace {

// A binary of the module, which the application can load without running the compiler.
std::string native_of(Rig& rig, const std::string& stem) {
    const std::string binary = rig.dir / (stem + ".bin");
    rig.bare({"flags=-ze-allow-zebin", module(stem), "save=" + binary});
    return "native=" + binary;
}

// The libraries of this name that the processes have started, from the dynamic linker's own
// account.
std::vector<std::string> files_loaded(const std::string& folder, const std::string& name) {
    constexpr std::string_view label = "calling init: ";
    std::vector<std::string> found;
    for (const std::string& account : list_files(folder)) {
        for (const std::string& line : lines(read_file(account))) {
            const std::size_t at = line.find(label);
            if (at != line.npos && contains(line, name))
                found.push_back(line.substr(at + label.size()));
        }
    }
    return found;
}

}  // namespace

TEST_CASE("a thread with 64 KiB of stack can create and launch a spilling kernel") {
    Rig rig(GENERATE(StackKind::current, StackKind::old), "dg2");
    const std::string mode = GENERATE("enforce", "observe");
    CAPTURE(rig.stack.name, mode);
    const Arguments steps{module("mixed"), "small-stack", "run=spilling"};
    rig.bare(steps);
    const Trial trial = rig.shimmed(steps, "mode=" + mode);
    CHECK(trial.log.verdict("spilling") == "rebuilt/spills_less");
    CHECK(trial.log.launches("spilling").sum("rebuilt_launches") == (mode == "enforce" ? 1 : 0));
}

TEST_CASE("a program with floating-point traps gets its rebuild, and keeps them") {
    Rig rig(GENERATE(StackKind::current, StackKind::old), "dg2");
    CAPTURE(rig.stack.name);
    const Arguments steps{"traps", native_of(rig, "folding"), "run=folding", "thread-state"};
    const Trial bare = rig.bare(steps);
    const Trial trial = rig.shimmed(steps);
    CHECK(trial.log.launches("folding").sum("rebuilt_launches") == 1);
    CHECK(trial.lines_starting("traps") == bare.lines_starting("traps"));
}

TEST_CASE("the worker has the driver and compiler that the program finds by its RPATH") {
    Rig rig(StackKind::old, "dg2");
    // With a native binary the program itself may never load the compiler.
    const std::string input = GENERATE(true, false) ? native_of(rig, "mixed") : module("mixed");
    CAPTURE(input);
    const std::array<std::string, 3> names{"libze_loader.so.1", "libze_intel_gpu.so.1",
                                           "libigc.so.1"};
    make_dirs(rig.dir / "own");
    make_dirs(rig.dir / "accounts");
    for (const std::string& name : names) {
        std::filesystem::copy("/usr/lib/x86_64-linux-gnu/" + name, rig.dir / ("own/" + name));
    }
    std::filesystem::copy(build_path("bin/client_rpath"), rig.dir / "program");
    rig.env = {{"LD_DEBUG", "files"}, {"LD_DEBUG_OUTPUT", rig.dir / "accounts/linker"}};
    Command command = rig.shimmed_command({input, "run=spilling"});
    command.argv.front() = rig.dir / "program";

    CHECK(rig.trial(run_ok(command)).log.kernel("spilling").text("built_by") == "worker");
    CHECK(files_loaded(rig.dir / "accounts", names[1]).size() >= 3);
    for (const std::string& name : names) {
        const std::vector<std::string> files = files_loaded(rig.dir / "accounts", name);
        CHECK(!files.empty());
        for (const std::string& file : files) CHECK(file == rig.dir / ("own/" + name));
    }
}

TEST_CASE("the worker runs on the dynamic linker that the program was started through") {
    Rig rig(StackKind::current, "bmg");
    const std::string input = GENERATE(true, false) ? native_of(rig, "mixed") : module("mixed");
    make_dirs(rig.dir / "accounts");
    rig.env = {{"LD_DEBUG", "files"}, {"LD_DEBUG_OUTPUT", rig.dir / "accounts/linker"}};
    const Trial trial = rig.shimmed({input, "run=spilling"});
    CHECK(trial.log.kernel("spilling").text("built_by") == "worker");
    CHECK(trial.registers() == Sizes{256});
    // The program, two workers that build, and two that read the original and the candidate.
    CHECK(files_loaded(rig.dir / "accounts", "/libc.so").size() == 5);
    for (const std::string& file : files_loaded(rig.dir / "accounts", "/lib")) {
        CHECK((file.starts_with(rig.stack.library_path.at(0)) || file == shim_library()));
    }
}

TEST_CASE("a lone copy of the library is its own worker") {
    Rig rig(GENERATE(StackKind::current, StackKind::old), "pvc");
    rig.env["LD_PRELOAD"] = rig.dir.write("libzeshim.so", read_file(shim_library()));
    const Trial trial = rig.shimmed({module("mixed"), "run=spilling"});
    CHECK(trial.log.launches("spilling").sum("rebuilt_launches") == 1);
}

TEST_CASE("a debug key that was set after the driver had started reaches no rebuild") {
    Rig rig(StackKind::current, "bmg");
    const Trial trial = rig.shimmed(
        {"setenv=InjectApiBuildOptions=-cl-fast-relaxed-math", module("mixed"), "run=spilling"});
    CHECK(trial.registers() == Sizes{256});
    for (const std::string& file : list_files(rig.dir / "cache")) {
        CHECK(!contains(read_file(file), "relaxed-math"));
    }
}

TEST_CASE("a program under Valgrind runs its originals, and the log says why") {
    Rig rig(StackKind::old, "dg2");
    Command command = rig.shimmed_command({module("mixed"), "run=spilling"});
    command.argv = joined({require_tool("valgrind"), "-q", "--tool=none"}, command.argv);
    command.timeout_seconds = 500;
    const Trial trial = rig.trial(run_ok(command));
    CHECK(trial.log.verdict("spilling") == "skipped/no_worker");
    CHECK(contains(trial.log.kernel("spilling").text("detail"), "Valgrind"));
}

TEST_CASE("a rebuild's private memory is logged, and bounded by a share of the device's") {
    Rig rig(StackKind::current, "bmg");
    const Arguments steps{module("private_array"), "run=private_array", module("mixed"),
                          "run=spilling"};
    const Trial ample = rig.shimmed(steps, "rebuild.max_memory_percent=100");
    constexpr std::uint64_t threads = 2 * 4 * 8 * 8;
    const Json record = ample.log.kernel("private_array");
    CHECK(record.number("added_memory_bytes") >= threads * record.number("after_simd") * 32768);
    CHECK(ample.log.kernel("spilling").number("added_memory_bytes") == 0);
    CHECK(ample.registers() == Sizes{256, 256});

    const Trial tight = rig.shimmed(steps, "rebuild.max_memory_percent=0");
    CHECK(tight.log.verdict("private_array") == "skipped/device_memory");
    CHECK(tight.registers() == Sizes{128, 256});
}

TEST_CASE("a sampler that was destroyed after it was set is not passed on to a rebuild") {
    Rig rig(StackKind::current, "dg2");
    const Trial trial = rig.shimmed({module("arguments"), "run=sampled", "short-lived-sampler",
                                     "launch", "arguments", "launch"},
                                    "registers.force=256");
    CHECK(trial.registers() == Sizes{256, 128, 256});
}

TEST_CASE("the suggested group is one that the rebuild can take") {
    const auto [device, registers] =
        GENERATE(table<std::string, unsigned>({{"bmg", 256}, {"nvl-p", 320}, {"nvl-p", 448}}));
    Rig rig(StackKind::current, device);
    const Trial trial =
        rig.shimmed({module("mixed"), "kernel=spilling", "arguments", "suggest", "launch"},
                    "registers.force=" + std::to_string(registers));
    CHECK(trial.registers() == Sizes{registers});
}
