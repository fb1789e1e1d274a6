#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <string>
#include <vector>

#include "tests/support/log.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {

using Sizes = std::vector<unsigned>;

// What one run of a client left behind.
struct Trial : Outcome {
    Records log;

    // A launch that reached the wrapper driver or the CPU driver. The old driver reports no
    // register count.
    struct Launch {
        std::string kernel;
        unsigned registers = 0;
        unsigned simd = 0;
        unsigned spill = 0;
    };
    [[nodiscard]] std::vector<Launch> launches() const;
    // These return a figure for each launch, from `launches` or else from the current driver's own
    // dispatch lines.
    [[nodiscard]] Sizes registers() const;
    [[nodiscard]] Sizes simd_widths() const;
    // Returns the spill size that the client saw, for each kernel that it created.
    [[nodiscard]] Sizes spills() const;
    [[nodiscard]] std::vector<std::string> lines_starting(std::string_view prefix) const;
};

// A simulated device on one of the real stacks. Runs share the shim's cache, but not its log.
struct Rig {
    Rig(StackKind kind, std::string device_family);

    // Makes tests/wrapper_driver the loader's only driver for later runs.
    void use_wrapper_driver();

    // These two require that the client runs to its end, and that the shim prints nothing.
    Trial bare(const Arguments& steps);
    Trial shimmed(const Arguments& steps, const std::string& settings = "");

    [[nodiscard]] Command bare_command(const Arguments& steps) const;
    [[nodiscard]] Command shimmed_command(const Arguments& steps, const std::string& settings = "");
    // Returns the outcome together with the log of the latest `shimmed_command`.
    [[nodiscard]] Trial trial(Outcome outcome) const;
    [[nodiscard]] std::string log_dir() const { return dir / ("logs" + std::to_string(runs_)); }
    // Runs `zeshim report` on the latest log.
    [[nodiscard]] Json report(const Arguments& flags) const;

    Stack stack;
    std::string device;
    std::string client = "client_linked";  // a program of the build, or a whole path
    Environment env;
    TempDir dir;

private:
    unsigned runs_ = 0;
};

// Returns the client's step that builds tests/kernels/<stem>.cl.
std::string module(const std::string& stem);

// A setting for a client that creates kernels and launches none.
inline constexpr const char* unlaunched_too = "rebuild.finish_unlaunched=true\n";
inline constexpr const char* large_flags = "flags=-ze-opt-large-register-file";

}  // namespace zeshim::test
