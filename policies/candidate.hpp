#pragma once

#include "formats/program.hpp"
#include "formats/spirv/edit.hpp"
#include "policies/choice/case.hpp"

// Makes a candidate's source from the application's program and a recipe.
namespace zeshim {

// Whether a build holds one kernel or its whole module.
enum class Extent : std::uint8_t { kernel, module };

struct Candidate {
    ModuleSource source;
    std::string kernel;                    // the kernel that the candidate is for
    bool is_whole = true;                  // the source holds the other kernels too
    std::vector<std::string> environment;  // for the compiler, each NAME=VALUE
    std::string remarks;                   // for the log: what was moved, left or not cut
};

class StepError : public FormatError {
public:
    StepError(std::uint32_t failed, const FormatError& cause) : FormatError(cause), index(failed) {}
    std::uint32_t index;  // of the recipe's step that failed
};

// The candidate imports the `borrowed` variables, and holds the whole program if the kernel cannot
// be cut out. Throws StepError if the recipe cannot be applied.
Candidate make_candidate(const Program& program, const std::string& kernel, Extent extent,
                         const std::set<std::string>& borrowed, const Recipe& recipe,
                         spirv::OtherVariables kept = spirv::OtherVariables::none);

void set_registers(const Program& program, std::uint32_t registers, ModuleSource& source);

}  // namespace zeshim
