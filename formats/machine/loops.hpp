#pragma once

#include <span>

#include "base/fields.hpp"
#include "formats/machine/decoder.hpp"

namespace zeshim::machine {

// A loop runs from a backward branch's target to the last branch that goes there.
struct Loop {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
};

struct Jump {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    bool is_call = false;

    ZESHIM_FIELDS(from, to, is_call)
};

std::vector<Jump> backward_jumps_and_calls(const Disassembly& code);

class Loops {
public:
    explicit Loops(std::span<const Jump> jumps);

    // Returns the loops, ordered by their first instruction.
    const std::vector<Loop>& all() const { return loops_; }
    // Returns the loop depth at this offset. A function's code also counts the loops around the
    // deepest call to it.
    std::uint32_t depth(std::uint32_t offset) const;

private:
    std::size_t function_of(std::uint32_t offset) const;

    std::vector<Loop> loops_;
    std::vector<std::uint32_t> ends_;          // where each loop ends, ascending
    std::vector<std::uint32_t> functions_{0};  // where each function starts, ascending
    std::vector<std::uint32_t> call_depths_;   // the loop depth of each function's deepest call
};

}  // namespace zeshim::machine
