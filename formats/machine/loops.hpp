#pragma once

#include <span>

#include "base/fields.hpp"
#include "formats/machine/decoder.hpp"

namespace zeshim::machine {

// From a backward branch's target to the last branch that goes there.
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

// Those of a kernel that go backward, and its calls.
std::vector<Jump> backward_jumps_and_calls(const Disassembly& code);

class Loops {
public:
    explicit Loops(std::span<const Jump> jumps);

    // By their first instruction.
    const std::vector<Loop>& all() const { return loops_; }
    // A function's code counts as lying where its deepest call does.
    std::uint32_t depth(std::uint32_t offset) const;

private:
    std::size_t function_of(std::uint32_t offset) const;

    std::vector<Loop> loops_;
    std::vector<std::uint32_t> ends_;          // of the loops, ascending
    std::vector<std::uint32_t> functions_{0};  // where each starts, ascending
    std::vector<std::uint32_t> call_depths_;   // for each of those
};

}  // namespace zeshim::machine
