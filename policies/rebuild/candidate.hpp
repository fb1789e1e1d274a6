#pragma once

#include <span>

#include "formats/program.hpp"
#include "policies/rebuild/case.hpp"

// From the application's program and a recipe to the source of a candidate.
namespace zeshim {

// Why no part of this program may be built a second time.
std::optional<Reason> program_obstacle(const Program& program);

// Adds what the SPIR-V and the flags say about the kernel.
void study_kernel(const Program& program, KernelCase& kernel);

struct Candidate {
    ModuleSource source;
    std::string remarks;  // for the log: what was moved, left or not cut
};

// A sibling with these kernels. Throws FormatError if the recipe cannot be applied.
Candidate make_sibling(const Program& program, std::span<const std::string> kernels,
                       const Recipe& recipe);

// The whole program as it is, but for one more option.
ModuleSource with_option(const Program& program, std::string_view option);

// The whole program at one register size.
ModuleSource with_registers(const Program& program, std::uint32_t registers);

}  // namespace zeshim
