#pragma once

#include "policies/choice/case.hpp"

// Which register sizes the device, the application and the configuration leave open to a kernel.
namespace zeshim {

// Returns the size that registers.force or registers.forbid demands in place of the kernel's own.
std::optional<std::uint32_t> demanded_registers(const KernelCase& kernel);

// Returns whether a rebuild may end up with this size, which the compiler may pick by itself.
bool may_have(const KernelCase& kernel, std::uint32_t registers);

// Returns the sizes in ascending order.
std::vector<std::uint32_t> sizes_to_try(const KernelCase& kernel);
bool may_go_large(const KernelCase& kernel);  // whether 256 is among the sizes to try
// Returns how many more bytes of registers a thread has at this size than in the original.
std::uint32_t added_register_bytes(const KernelCase& kernel, std::uint32_t registers);
// Predicts whether a build with these registers and this width takes the kernel's groups.
bool may_take_launches(const KernelCase& kernel, std::uint32_t registers, std::uint32_t simd);
std::optional<Reason> why_not_this_size(const KernelCase& kernel, std::uint32_t registers);
Reason why_no_register_size(const KernelCase& kernel);

}  // namespace zeshim
