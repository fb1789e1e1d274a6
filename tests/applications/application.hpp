#pragma once

#include <cstdint>
#include <string>

#include "tests/real/rig.hpp"

namespace zeshim::test {

// A real program on the current stack's simulated bmg, behind the wrapper driver.
struct Application : Rig {
    // `runtime` is the stack that has the program's libraries.
    Application(const std::string& runtime, const std::string& program);

    // Runs with and without zeshim, and checks that the program prints the same.
    struct Runs {
        Trial bare;
        Trial shimmed;
    };
    Runs both(const Arguments& arguments, const std::string& settings = "");

    // Runs a command of zeshim's, such as explain, on the log of the latest run.
    [[nodiscard]] Outcome analyse(const Arguments& arguments) const;
    // The report's one kernel of that short name, which may be a glob.
    [[nodiscard]] Json reported(const std::string& name) const;
};

enum class Language : std::uint8_t { cxx, fortran };

struct OpenMpProgram : Application {
    explicit OpenMpProgram(Language language);
};

// Runs programs/triton_model.py, which the arguments must start with.
struct TritonPython : Application {
    TritonPython();
};

struct DpnpPython : Application {
    DpnpPython() : Application("dpnp", require_stack_file("dpnp/bin/python")) {}
};

// A file in tests/applications/programs.
std::string program_source(const std::string& name);
// A library of vLLM's kernels.
std::string vllm_library(const std::string& name);

}  // namespace zeshim::test
