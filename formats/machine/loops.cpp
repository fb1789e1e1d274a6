#include "formats/machine/loops.hpp"

#include <algorithm>
#include <map>

namespace zeshim::machine {

std::vector<Jump> backward_jumps_and_calls(const Disassembly& code) {
    std::vector<Jump> jumps;
    for (const std::uint32_t offset : code.offsets()) {
        const std::vector<std::uint32_t> targets = code.targets(offset);
        if (targets.empty()) continue;
        const bool is_call = code.text(offset).find("call") != std::string::npos;
        for (const std::uint32_t target : targets) {
            // A call that is yet to be linked points at itself.
            if (is_call ? target != offset : target < offset) {
                jumps.push_back({offset, target, is_call});
            }
        }
    }
    return jumps;
}

Loops::Loops(std::span<const Jump> jumps) {
    std::map<std::uint32_t, std::uint32_t> last_by_first;
    for (const Jump& jump : jumps) {
        if (jump.is_call) {
            functions_.push_back(jump.to);
        } else {
            last_by_first[jump.to] = std::max(last_by_first[jump.to], jump.from);
        }
    }
    for (const auto& [first, last] : last_by_first) {
        loops_.push_back({first, last});
        ends_.push_back(last);
    }
    std::ranges::sort(ends_);
    std::ranges::sort(functions_);
    functions_.erase(std::unique(functions_.begin(), functions_.end()), functions_.end());
    call_depths_.resize(functions_.size());

    // Each pass follows calls one level further. Recursion would go on for ever.
    constexpr std::size_t deepest_chain = 8;
    for (std::size_t pass = 1; pass < std::min(functions_.size(), deepest_chain); ++pass) {
        for (const Jump& jump : jumps) {
            if (!jump.is_call || function_of(jump.from) == function_of(jump.to)) continue;
            std::uint32_t& deepest = call_depths_[function_of(jump.to)];
            deepest = std::max(deepest, depth(jump.from));
        }
    }
}

std::size_t Loops::function_of(std::uint32_t offset) const {
    return std::ranges::upper_bound(functions_, offset) - functions_.begin() - 1;
}

std::uint32_t Loops::depth(std::uint32_t offset) const {
    const auto begun = std::ranges::upper_bound(loops_, offset, {}, &Loop::first) - loops_.begin();
    const auto ended = std::ranges::lower_bound(ends_, offset) - ends_.begin();
    return static_cast<std::uint32_t>(begun - ended) + call_depths_[function_of(offset)];
}

}  // namespace zeshim::machine
