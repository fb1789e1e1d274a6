#pragma once

#include <span>

#include "formats/program.hpp"
#include "policies/choice/case.hpp"

// From the application's program and a recipe to the source of a candidate.
namespace zeshim {

// Why no part of this program may be built a second time.
std::optional<Reason> program_obstacle(const Program& program);

// Adds what the SPIR-V, the flags and the compiler's variables say about the kernel.
void study_kernel(const Program& program, std::span<const std::string> variables,
                  KernelCase& kernel);

struct Candidate {
    ModuleSource source;
    std::vector<std::string> kernels;      // that it is made for
    bool is_whole = true;                  // it holds the program's other kernels too
    std::vector<std::string> imports;      // the variables that it takes from the original
    std::vector<std::string> environment;  // for the compiler, each NAME=VALUE
    std::string remarks;                   // for the log: what was moved, left or not cut
};

class StepError : public FormatError {
public:
    StepError(std::size_t failed, const FormatError& cause) : FormatError(cause), index(failed) {}
    std::size_t index;  // among the recipe's steps
};

// A sibling with these kernels, which imports the `borrowed` variables. Throws StepError if the
// recipe cannot be applied.
Candidate make_sibling(const Program& program, std::vector<std::string> kernels,
                       const std::set<std::string>& borrowed, const Recipe& recipe);

// The whole program as it is.
ModuleSource whole_source(const Program& program);

void set_registers(const Program& program, std::uint32_t registers, ModuleSource& source);

}  // namespace zeshim
