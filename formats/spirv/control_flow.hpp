#pragma once

#include <map>
#include <span>
#include <vector>

#include "base/graph.hpp"
#include "formats/spirv/index.hpp"

namespace zeshim::spirv {

// A function with its blocks.
struct Routine {
    Routine(const Index& module, const Function& code);

    Instructions block(std::size_t number) const {
        return {index->code, block_bounds[number], block_bounds[number + 1]};
    }

    const Index* index;
    const Function* function;
    Words block_bounds;  // each block's offset, and then the function's end
    Graph branches;      // between blocks; the first block is the entry
};

// The code that one kernel can run, through modules that are linked together.
class ControlFlow {
public:
    // `kernel` must be in `home`. Imports are looked for in `linked`.
    ControlFlow(const Index& home, const Kernel& kernel,
                std::span<const Module* const> linked = {});

    // Returns the number of the routine that an OpFunctionCall runs, if any module has its code.
    std::optional<std::size_t> callee(const Index& index, const Instruction& call) const;

    std::vector<Routine> routines;  // the first is the kernel's entry point
    Graph calls;                    // between routines

private:
    using Code = std::pair<const Index*, const Function*>;

    std::optional<Code> code_of(const Index& index, const Instruction& call) const;
    std::size_t number_of(const Code& code);

    std::map<std::string_view, Code> exports_;
    std::map<const Function*, std::size_t> numbers_;
};

}  // namespace zeshim::spirv
