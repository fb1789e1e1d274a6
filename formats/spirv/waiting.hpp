#pragma once

#include <span>

#include "formats/spirv/module.hpp"

namespace zeshim::spirv {

// Whether one group of the kernel may wait for another. Such a wait never ends unless the device
// holds both groups at once. `kernel` is in `home`, and `linked` are all modules of its program.
bool groups_may_wait(const Module& home, const Kernel& kernel,
                     std::span<const Module* const> linked);

}  // namespace zeshim::spirv
