#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/process.hpp"

// Finds the tools and driver stacks that a machine may lack. Each require_* function skips the
// running test and names what is missing, or fails the test if CI=true.
namespace zeshim::test {

void require_that(bool present, const std::string& what);
// Returns the full path of a program from PATH or scripts/setup, such as "duckdb" or "chromium".
std::string require_tool(const std::string& name);
// Returns the full path of a file that scripts/setup provides, such as "sycl/bin/icpx".
std::string require_stack_file(const std::string& relative);

enum class StackKind : std::uint8_t {
    old,         // the system's loader and driver: 1.8.12 and 22.43 on Debian 12
    current,     // Debian unstable's loader and driver, with their own libc
    new_loader,  // conda-forge's loader over the system's driver
};

struct Stack {
    std::string name;
    // Folders of libraries that come before the system's.
    std::vector<std::string> library_path;
    // Empty for the system's dynamic linker. A child that a program starts by exec does not inherit
    // this linker.
    std::string dynamic_linker;

    // Returns a command that runs `argv` on this stack's loader. argv[0] must be a path.
    [[nodiscard]] Command command(const Arguments& argv, const Environment& env = {}) const;
    // Like `command`, but on Intel's driver with `device` ("pvc", "dg2", "bmg"...) simulated.
    [[nodiscard]] Command simulate(const std::string& device, const Arguments& argv,
                                   const Environment& env = {}) const;
};

Stack require_stack(StackKind kind);

// Returns variables that simulate the device. They also turn the driver's compile cache off and its
// dispatch lines on.
Environment simulation_environment(const std::string& device);

// One launch, as the current driver prints it to stdout.
struct Dispatch {
    std::string kernel;
    unsigned registers = 0;
    unsigned simd = 0;
    std::string line;
};
std::vector<Dispatch> dispatches(std::string_view out);

// Returns an environment in which the CPU runtime is the only OpenCL platform.
Environment require_cpu_opencl();

// Returns the path of a file that zeshim_add_spirv has built.
std::string kernel_file(const std::string& stem);
// Compiles OpenCL C 2.0 to dir/"<stem>.spv" and returns that path.
std::string compile_spirv(const TempDir& dir, const std::string& stem, std::string_view source,
                          const std::string& options = "");
// Returns a command that runs the stack's ocloc with these arguments.
Command ocloc_command(StackKind kind, const Arguments& arguments);

}  // namespace zeshim::test
