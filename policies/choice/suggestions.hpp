#pragma once

#include "formats/program.hpp"
#include "policies/choice/case.hpp"

// What could still be tried on a kernel whose search is over.
namespace zeshim {

MovableArrays movable_arrays(const Program& program, const KernelCase& kernel);

// The keys that, each set to true, would give the kernel a build that it has not had.
std::vector<std::string> untried_keys(const KernelCase& kernel);

}  // namespace zeshim
