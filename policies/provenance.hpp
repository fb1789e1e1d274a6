#pragma once

#include "base/hash.hpp"
#include "policies/candidate.hpp"

// Checks that a program is the source of the application's machine code. Applications edit native
// binaries and leave the SPIR-V in them, cutting a kernel out can change it, and a worker may not
// compile as the application did. A control, which is a build with no cure, detects all three.
namespace zeshim {

// One kernel of one binary.
struct BuiltKernel {
    ByteView binary;
    const native::Kernel& record;
    Hash code;  // the fingerprint of the kernel's code
};

// A binary does not record all of its build options. These two functions restore the missing
// options from what the binary says of the kernel.
Recipe control_recipe(const Program& program, const KernelCase& kernel);
void restore_addressing(const Program& program, const native::Kernel& original,
                        ModuleSource& source);

// Says how the control differs from the application's build. Throws FormatError.
std::optional<Reason> why_not_reproduced(const Program& program, const BuiltKernel& original,
                                         const BuiltKernel& control);

// Looks for signs that a rebuild is unsafe, in a binary from another release of the compiler. No
// control can match such a binary.
std::optional<Reason> why_signs_forbid(const Program& program, const BuiltKernel& original,
                                       const BuiltKernel& control, std::string_view control_flags);

}  // namespace zeshim
