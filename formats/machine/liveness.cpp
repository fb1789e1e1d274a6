// A backward data-flow pass over basic blocks, by byte, since small values share a register.
#include "formats/machine/liveness.hpp"

#include <algorithm>
#include <map>

#include "formats/machine/byte_set.hpp"

namespace zeshim::machine {
namespace {

std::uint32_t bytes_in_use(std::span<const FlowNode> code) {
    std::uint32_t end = 0;
    for (const FlowNode& node : code) {
        for (const Span span : node.operands.reads) end = std::max(end, span.first + span.size);
        for (const Span span : node.operands.writes) end = std::max(end, span.first + span.size);
    }
    return end;
}

class Liveness {
public:
    explicit Liveness(std::span<const FlowNode> code) : code_(code), none_(bytes_in_use(code)) {
        functions_.emplace(0, Function{none_, none_});
        blocks_.emplace(0, none_);
        for (std::size_t i = 0; i < code.size(); ++i) {
            const Flow flow = code[i].operands.flow;
            if (flow == Flow::onward) continue;
            if (i + 1 < code.size()) blocks_.emplace(i + 1, none_);
            for (const std::size_t target : code[i].targets) {
                blocks_.emplace(target, none_);
                if (flow == Flow::call) functions_.emplace(target, Function{none_, none_});
            }
        }
        for (std::size_t i = 0; i < code.size(); ++i) {
            for (const Span span : code[i].operands.writes) function_at(i).written.add(span);
        }
        solve();
        if (find_indexed_arrays()) solve();
        find_what_callers_hold();
    }

    std::vector<std::uint32_t> registers(std::uint32_t register_bytes) {
        std::vector<std::uint32_t> counts(code_.size());
        walk([&](std::size_t position, const ByteSet& after) {
            ByteSet held = function_at(position).held_by_callers;
            held.add(after);
            for (const Span span : code_[position].operands.reads) held.add(span);
            for (const Span span : code_[position].operands.writes) held.add(span);
            counts[position] = held.registers(register_bytes);
        });
        return counts;
    }

private:
    struct Function {
        ByteSet written;
        ByteSet held_by_callers;
    };

    Function& function_at(std::size_t position) {
        return std::prev(functions_.upper_bound(position))->second;
    }

    // What a callee writes is its own or a result, and so was not live before the call.
    ByteSet live_after(std::size_t last) {
        const FlowNode& node = code_[last];
        const Flow flow = node.operands.flow;
        const bool goes_on = flow != Flow::jump && flow != Flow::end && last + 1 < code_.size();
        ByteSet live = goes_on ? blocks_.at(last + 1) : none_;
        if (flow == Flow::onward) return live;
        for (const std::size_t target : node.targets) {
            if (flow == Flow::call) live.remove(function_at(target).written);
            live.add(blocks_.at(target));
        }
        return live;
    }

    // Visits each instruction with what is live after it. True if a block has gained live bytes.
    template <typename Visit>
    bool walk(Visit visit) {
        bool has_changed = false;
        std::size_t position = code_.size();
        for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) {
            ByteSet live = live_after(position - 1);
            while (position > block->first) {
                visit(--position, live);
                const Operands& operands = code_[position].operands;
                if (!operands.writes_some_lanes) {
                    for (const Span span : operands.writes) live.remove(span);
                }
                for (const Span span : operands.reads) live.add(span);
                if (operands.indirect_read && !arrays_.empty()) live.add(arrays_.at(position));
            }
            has_changed |= block->second.add(live);
        }
        return has_changed;
    }

    void solve() {
        while (walk([](std::size_t, const ByteSet&) {})) {
        }
    }

    // An array in registers starts at the constant in its address, and goes on through the bytes
    // that are written but never read by name.
    bool find_indexed_arrays() {
        ByteSet unread = none_;
        walk([&](std::size_t position, const ByteSet& after) {
            for (const Span span : code_[position].operands.writes) unread.add_except(span, after);
        });
        std::uint32_t address = 0;
        for (std::size_t i = 0; i < code_.size(); ++i) {
            const Operands& operands = code_[i].operands;
            address = operands.address.value_or(address);
            if (!operands.indirect_read) continue;
            Span array{address + operands.indirect_read->first, operands.indirect_read->size};
            while (unread.has(array.first + array.size)) ++array.size;
            arrays_.emplace(i, array);
        }
        return !arrays_.empty();
    }

    // Each pass follows calls one level further.
    void find_what_callers_hold() {
        for (bool has_changed = true; has_changed;) {
            has_changed = false;
            for (std::size_t i = 0; i + 1 < code_.size(); ++i) {
                if (code_[i].operands.flow != Flow::call) continue;
                for (const std::size_t target : code_[i].targets) {
                    ByteSet held = function_at(i).held_by_callers;
                    held.add(blocks_.at(i + 1));
                    held.remove(function_at(target).written);
                    has_changed |= function_at(target).held_by_callers.add(held);
                }
            }
        }
    }

    std::span<const FlowNode> code_;
    const ByteSet none_;
    std::map<std::size_t, ByteSet> blocks_;  // what is live where each starts
    std::map<std::size_t, Function> functions_;
    std::map<std::size_t, Span> arrays_;  // that indirect reads may reach
};

}  // namespace

std::vector<std::uint32_t> live_registers(std::span<const FlowNode> code,
                                          std::uint32_t register_bytes) {
    if (code.empty()) return {};
    return Liveness(code).registers(register_bytes);
}

}  // namespace zeshim::machine
