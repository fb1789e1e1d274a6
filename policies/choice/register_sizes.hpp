#pragma once

#include "policies/choice/case.hpp"

// Which register sizes the device, the application and the configuration leave open to a kernel.
namespace zeshim {

// The size that registers.force or registers.forbid demands in place of the kernel's own.
std::optional<std::uint32_t> demanded_registers(const KernelCase& kernel);

// Whether a rebuild may end up with this size, as one that leaves it to the compiler can.
bool may_have(const KernelCase& kernel, std::uint32_t registers);

// Ascending.
std::vector<std::uint32_t> sizes_to_try(const KernelCase& kernel);
bool may_go_large(const KernelCase& kernel);  // whether 256 is among them
// Returns how many more bytes of registers a thread has at this size than in the original.
std::uint32_t added_register_bytes(const KernelCase& kernel, std::uint32_t registers);
// Whether such a build can be expected to take the groups that it must.
bool may_take_launches(const KernelCase& kernel, std::uint32_t registers, std::uint32_t simd);
std::optional<Reason> why_not_this_size(const KernelCase& kernel, std::uint32_t registers);
Reason why_no_register_size(const KernelCase& kernel);

}  // namespace zeshim
