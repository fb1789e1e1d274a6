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
    // Returns the report's only kernel of this short name, which may be a glob.
    [[nodiscard]] Json reported(const std::string& name) const;
};

enum class Language : std::uint8_t { cxx, fortran };

struct OpenMpProgram : Application {
    explicit OpenMpProgram(Language language);
};

// Runs Python with Triton. A run's first argument must be programs/triton_model.py.
struct TritonPython : Application {
    TritonPython();
};

struct DpnpPython : Application {
    DpnpPython() : Application("dpnp", require_stack_file("dpnp/bin/python")) {}
};

// Returns the path of a file in tests/applications/programs.
std::string program_source(const std::string& name);
// Returns the path of a library of vLLM's kernels.
std::string vllm_library(const std::string& name);

}  // namespace zeshim::test
