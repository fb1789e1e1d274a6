#pragma once

#include <atomic>

#include "formats/spirv/instruction.hpp"
#include "formats/spirv/module.hpp"

namespace zeshim::spirv {

// Finds which functions reach an instruction of some kind: in their own body, in a function that
// they call, or through a global value that they use. The first query makes one pass that answers
// for all functions.
class Reach {
public:
    // A test for each global value, and for each instruction of a function from OpFunction on.
    using Sought = bool (*)(const Module::Index&, const Instruction&);

    Reach() = default;
    Reach(const Reach&) = delete;
    Reach& operator=(const Reach&) = delete;
    ~Reach() { delete offsets_.load(); }

    // Returns a sought instruction that the kernel reaches, or an empty one. A call that cannot be
    // followed counts as sought. `sought` must be the same each time.
    Instruction find(const Module::Index& index, const Kernel& kernel, Sought sought) const;

private:
    // For each function, the offset of the instruction that it reaches, or 0. The list is made
    // without a lock, because a fork could leave a lock taken.
    mutable std::atomic<Words*> offsets_ = nullptr;
};

}  // namespace zeshim::spirv
