#pragma once

#include "policies/rebuild/case.hpp"

// The policies that propose candidates. Each adds to the list of those before it, mildest first.
namespace zeshim {

// The size that registers.force or registers.forbid demands in place of the kernel's own.
std::optional<std::uint32_t> demanded_registers(const KernelCase& kernel);
void propose_register_sizes(const KernelCase& kernel, std::vector<Recipe>& recipes);
bool may_go_large(const KernelCase& kernel);  // whether 256 is among those sizes
Reason why_no_register_size(const KernelCase& kernel);

void propose_narrow_simd(const KernelCase& kernel, std::vector<Recipe>& recipes);

void propose_private_to_slm(const KernelCase& kernel, std::vector<Recipe>& recipes);
std::optional<Reason> why_no_private_to_slm(const KernelCase& kernel);

}  // namespace zeshim
