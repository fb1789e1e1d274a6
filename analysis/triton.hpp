#pragma once

#include <optional>
#include <string>

#include "analysis/job.hpp"

// The options of a launch by which Triton's users can change a kernel's register pressure.
namespace zeshim::triton {

// Returns advice on how to give the kernel 256 registers, unless it has too many warps for that.
std::optional<std::string> register_change(const KernelRow& row);

// Returns a sentence on how to make each work-item hold less.
std::string smaller_share(const KernelRow& row);

}  // namespace zeshim::triton
