#pragma once

#include "formats/native/binary.hpp"
#include "formats/program.hpp"
#include "policies/choice/case.hpp"

// Applications edit native binaries and leave the SPIR-V in them: oneDNN splices a GEMM in where
// inline assembly held its place. A rebuild from that SPIR-V would undo the edit.
namespace zeshim {

// Why the SPIR-V may not be the source of this kernel's machine code. `recorded` is what the binary
// says of the kernel, if that could be read. Empty for a program that came as SPIR-V.
std::optional<Reason> why_not_its_source(const Program& program, std::string_view name,
                                         const native::Kernel* recorded);

// The first option that the driver added to a build of `source`, as it does under a debug key.
std::optional<std::string> injected_option(const ModuleSource& source, ByteView binary);

}  // namespace zeshim
