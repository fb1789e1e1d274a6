#pragma once

#include "engine/module.hpp"

// Adding to a build's figures those that only its machine code tells. Where that cannot be read
// they stay empty, and the process's log has one note that says why.
namespace zeshim::engine {

struct KernelInBinary {
    ByteView binary;
    const KernelCase* kernel;
    Figures* figures;
};

void read_code(Module& module, std::span<const KernelInBinary> kernels, double deadline_ms);

// Whether the application's build of this kernel is to be read, and has not been.
bool awaits_reading(const Decision& decision);

// For those that have their `original`. The cache keeps what is found.
void read_originals(Module& module, std::span<Decision* const> decisions);

}  // namespace zeshim::engine
