#include "tests/support/stacks.hpp"

#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <sstream>

namespace zeshim::test {
namespace {

constexpr const char* stacks_dir = STACKS_DIR;
constexpr const char* system_driver = "/usr/lib/x86_64-linux-gnu/libze_intel_gpu.so.1";

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

std::string find_tool(const std::string& name) {
    std::istringstream path(std::string(stacks_dir) + "/" + name + "/bin:" + variable("PATH"));
    for (std::string dir; std::getline(path, dir, ':');) {
        std::string file = dir + "/" + name;
        if (access(file.c_str(), X_OK) == 0) return file;
    }
    return "";
}

unsigned dispatch_field(const std::string& line, const std::string& name) {
    const std::string label = ", " + name + ", ";
    const std::size_t at = line.find(label);
    REQUIRE(at != std::string::npos);
    return static_cast<unsigned>(std::stoul(line.substr(at + label.size())));
}

}  // namespace

void require_that(bool present, const std::string& what) {
    if (present) return;
    if (variable("CI") == "true") FAIL("missing in CI: " << what);
    SKIP("missing: " << what);
}

std::string require_tool(const std::string& name) {
    std::string file = find_tool(name);
    require_that(!file.empty(), name);
    return file;
}

std::string require_stack_file(const std::string& relative) {
    std::string file = std::string(stacks_dir) + "/" + relative;
    require_that(exists(file), file + " (scripts/setup provides it)");
    return file;
}

Command Stack::command(const Arguments& argv, const Environment& env) const {
    std::string path;
    for (const std::string& dir : library_path) path += (path.empty() ? "" : ":") + dir;
    if (!dynamic_linker.empty()) {
        return {joined({dynamic_linker, "--library-path", path}, argv), env};
    }
    return {argv, path.empty() ? env : merged({{"LD_LIBRARY_PATH", path}}, env)};
}

Command Stack::simulate(const std::string& device, const Arguments& argv,
                        const Environment& env) const {
    return command(argv, merged(simulation_environment(device), env));
}

Stack require_stack(StackKind kind) {
    if (kind == StackKind::current) {
        const std::string lib = require_stack_file("current/usr/lib/x86_64-linux-gnu");
        return {"current", {lib}, lib + "/ld-linux-x86-64.so.2"};
    }
    require_that(exists(system_driver), "Intel's Level Zero driver on the system");
    if (kind == StackKind::old) return {"old"};
    return {"new loader over old driver", {require_stack_file("loader/lib")}};
}

Environment simulation_environment(const std::string& device) {
    return {{"NEOReadDebugKeys", "1"},
            {"SetCommandStreamReceiver", "1"},
            {"UseAubStream", "0"},
            {"AUBDumpCaptureFileName", "/dev/null"},
            {"UseExternalAllocatorForSshAndDsh", "0"},
            {"UseBindlessMode", "0"},
            {"ProductFamilyOverride", device},
            {"HardwareInfoOverride", device == "tgllp" ? "1x6x16" : "2x4x8"},
            {"NEO_CACHE_PERSISTENT", "0"},
            {"PrintKernelDispatchParameters", "1"}};
}

std::vector<Dispatch> dispatches(std::string_view out) {
    constexpr std::string_view start = "kernel, ";
    std::vector<Dispatch> result;
    for (const std::string& line : lines(out)) {
        if (!line.starts_with(start)) continue;
        const std::size_t end = line.find(',', start.size());
        result.push_back({line.substr(start.size(), end - start.size()),
                          dispatch_field(line, "grfCount"), dispatch_field(line, "simdSize"),
                          line});
    }
    return result;
}

Environment require_cpu_opencl() {
    return {{"OCL_ICD_VENDORS", require_stack_file("sycl/etc/OpenCL/vendors")}};
}

std::string kernel_file(const std::string& stem) {
    std::string file = build_path("kernels/" + stem + ".spv");
    require_that(exists(file), file + " (built with ocloc)");
    return file;
}

Command ocloc_command(StackKind kind, const Arguments& arguments) {
    if (kind != StackKind::current) return {joined({require_tool("ocloc")}, arguments)};
    std::string program;
    for (const std::string& file : list_files(require_stack_file("current/usr/bin"))) {
        if (contains(file, "/usr/bin/ocloc")) program = file;
    }
    return require_stack(kind).command(joined({program}, arguments));
}

std::string compile_spirv(const TempDir& dir, const std::string& stem, std::string_view source,
                          const std::string& options) {
    const StackKind kind = find_tool("ocloc").empty() ? StackKind::current : StackKind::old;
    run_ok(ocloc_command(kind, {"compile", "-spv_only", "-device", "pvc", "-output_no_suffix",
                                "-file", dir.write(stem + ".cl", source), "-out_dir", dir.path(),
                                "-options", "-cl-std=CL2.0 " + options}));
    return dir / (stem + ".spv");
}

}  // namespace zeshim::test
