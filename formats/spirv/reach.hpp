#pragma once

#include <atomic>

#include "formats/spirv/instruction.hpp"
#include "formats/spirv/module.hpp"

namespace zeshim::spirv {

// Which functions reach an instruction of some kind: in their own body, in one that they call, or
// through a global value that they use. One pass answers for all, and is made at the first
// question.
class Reach {
public:
    // Asked of each global value, and of each instruction of a function from OpFunction on.
    using Sought = bool (*)(const Module::Index&, const Instruction&);

    Reach() = default;
    Reach(const Reach&) = delete;
    Reach& operator=(const Reach&) = delete;
    ~Reach() { delete offsets_.load(); }

    // None, if the kernel reaches no such instruction. A call that cannot be followed counts as
    // one. `sought` must be the same each time.
    Instruction find(const Module::Index& index, const Kernel& kernel, Sought sought) const;

private:
    // For each function; 0 is none. It is made without a lock, which a fork could leave taken.
    mutable std::atomic<Words*> offsets_ = nullptr;
};

}  // namespace zeshim::spirv
