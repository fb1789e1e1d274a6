#pragma once

#include <span>

#include "policies/choice/case.hpp"

// A module with shared state is replaced whole. No original stays in reserve, so a kernel goes
// large only if the user has promised that its launches fit.
namespace zeshim {

// Why a kernel that needs attention cannot go large in this way.
std::optional<Reason> swap_obstacle(const KernelCase& kernel);

// The options that build the targets large and no other kernel. A target that they cannot single
// out gets an obstacle instead.
std::string swap_options(std::span<const std::string> all_kernels,
                         std::vector<KernelCase*> targets);

// As `judge`, and also that the launches fit.
void judge_swap(const KernelCase& kernel, Trial& trial);

}  // namespace zeshim
