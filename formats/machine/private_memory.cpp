// In a global buffer, a private access looks like any other. Only its address gives it away, which
// derives from the hardware thread's number. One forward pass follows that number through
// registers and spills. It loses an address that the program itself keeps in memory.
#include "formats/machine/private_memory.hpp"

#include <map>

#include "formats/machine/byte_set.hpp"

namespace zeshim::machine {
namespace {

// The thread's header has its number here, beside the start of its scratch space.
constexpr Span number_in_header{20, 4};
constexpr std::int64_t max_scratch_bytes = 1 << 21;

// The places that hold a value which derives from the thread's number.
class Derived {
public:
    explicit Derived(std::uint32_t scratch_bytes)
        : registers_(max_register_file_bytes), scratch_(scratch_bytes) {
        registers_.add(number_in_header);
    }

    bool holds(std::uint32_t register_byte) const { return registers_.has(register_byte); }

    void merge(const Derived& other) {
        registers_.add(other.registers_);
        scratch_.add(other.scratch_);
        accumulators_ |= other.accumulators_;
    }

    void follow_spill(const Message& message, std::uint32_t slot) {
        copy(registers_, message.data, scratch_, slot);
        copy(scratch_, {slot, message.response.size}, registers_, message.response.first);
    }

    void follow(const Operands& operands) {
        const auto& reads = operands.reads;
        const auto& writes = operands.writes;
        // A move may take unrelated values along, as that of the whole header does.
        if (operands.is_move && reads.size() == 1 && writes.size() == 1 &&
            reads[0].size == writes[0].size) {
            return copy(registers_, reads[0], registers_, writes[0].first);
        }
        const bool derives =
            !operands.message &&
            (operands.reads_thread_number || (operands.accumulators_read & accumulators_) != 0 ||
             std::ranges::any_of(reads, [&](Span read) { return registers_.has_any(read); }));
        for (const Span written : writes)
            derives ? registers_.add(written) : registers_.remove(written);
        accumulators_ &= ~operands.accumulators_written;
        if (derives) accumulators_ |= operands.accumulators_written;
    }

private:
    static void copy(const ByteSet& from, Span source, ByteSet& to, std::uint32_t target) {
        std::vector<std::uint32_t> derived;
        for (std::uint32_t i = 0; i < source.size; ++i) {
            if (from.has(source.first + i)) derived.push_back(target + i);
        }
        to.remove({target, source.size});
        for (const std::uint32_t byte : derived) to.add({byte, 1});
    }

    ByteSet registers_;
    ByteSet scratch_;
    std::uint32_t accumulators_ = 0;
};

std::uint32_t slot_of(const ScratchAccess& spill) {
    return static_cast<std::uint32_t>(std::clamp<std::int64_t>(spill.slot, 0, max_scratch_bytes));
}

// Carries the state along jumps and calls. A loop needs no second pass, since an address that it
// changes has come from before it.
class ForwardFlow {
public:
    explicit ForwardFlow(std::uint32_t scratch_bytes) : state(scratch_bytes) {}

    void arrive(std::size_t position) {
        if (auto jumped = ahead_.extract(position)) {
            falls_through_ ? state.merge(jumped.mapped())
                           : void(state = std::move(jumped.mapped()));
        }
    }

    void leave(std::size_t position, const FlowNode& node) {
        for (const std::size_t target : node.targets) {
            if (target <= position) continue;
            const auto [known, is_new] = ahead_.try_emplace(target, state);
            if (!is_new) known->second.merge(state);
        }
        falls_through_ = node.operands.flow != Flow::jump && node.operands.flow != Flow::end;
    }

    Derived state;

private:
    std::map<std::size_t, Derived> ahead_;
    bool falls_through_ = true;
};

}  // namespace

std::vector<Access> find_private_accesses(const Disassembly& code, std::span<const FlowNode> flow,
                                          std::span<const ScratchAccess> spills) {
    std::uint32_t scratch_bytes = 0;
    for (const ScratchAccess& spill : spills)
        scratch_bytes = std::max(scratch_bytes, slot_of(spill) + spill.access.bytes);
    ForwardFlow forward(scratch_bytes);
    std::vector<Access> found;
    auto spill = spills.begin();
    for (std::size_t position = 0; position < flow.size(); ++position) {
        const Operands& operands = flow[position].operands;
        const Message message = operands.message.value_or(Message{});
        const std::uint32_t offset = code.offsets()[position];
        forward.arrive(position);
        if (spill != spills.end() && spill->position == position) {
            forward.state.follow_spill(message, slot_of(*spill++));
        } else {
            const std::uint32_t bytes = std::max(message.data.size, message.response.size);
            if (bytes > 0 &&
                (forward.state.holds(message.address) || names_scratch_surface(code, offset))) {
                found.push_back({offset, message.data.size > 0, bytes, AccessKind::private_memory});
            }
            forward.state.follow(operands);
        }
        forward.leave(position, flow[position]);
    }
    return found;
}

}  // namespace zeshim::machine
