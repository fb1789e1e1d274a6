#pragma once

#include <span>

#include "formats/spirv/module.hpp"

namespace zeshim::spirv {

// Whether a group of the kernel may wait for another, which never ends unless the device holds both
// at once. `kernel` is one of `home`'s, and `linked` are all the modules of its program.
bool groups_may_wait(const Module& home, const Kernel& kernel,
                     std::span<const Module* const> linked);

}  // namespace zeshim::spirv
