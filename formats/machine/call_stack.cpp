// A saved value goes back to the register that it came from. A caller saves and restores it with a
// call, and no jump, in between. A function saves what it has not yet written itself.
#include "formats/machine/call_stack.hpp"

#include <map>
#include <set>

#include "formats/machine/byte_set.hpp"

namespace zeshim::machine {
namespace {

constexpr std::uint32_t unit_bytes = 32;  // the smallest register

class Saves {
public:
    void enter_function() {
        ++functions_;
        written_ = ByteSet(max_register_file_bytes);
        stores_.clear();
    }

    void follow(const Operands& operands) {
        for (const Span span : operands.writes) written_.add(span);
        if (operands.flow == Flow::call) ++calls_;
        if (operands.flow == Flow::branch || operands.flow == Flow::jump) ++jumps_;
    }

    void store(ScratchAccess& store, Span data) {
        // A function moves its stack pointer first, which shares a register with its return
        // address.
        const bool is_callers = functions_ > 0 && !written_.has(data.first);
        for (std::uint32_t i = 0; i < store.access.bytes; i += unit_bytes)
            stores_[store.slot + i] = {&store.access, data.first + i, calls_, jumps_, is_callers};
    }

    void fill(ScratchAccess& fill, Span response) {
        for (std::uint32_t i = 0; i < fill.access.bytes; i += unit_bytes) {
            const Stored stored = stores_[fill.slot + i];
            const bool is_around_call = stored.calls != calls_ && stored.jumps == jumps_;
            if (stored.access && stored.source == response.first + i &&
                (stored.is_callers || is_around_call)) {
                fill.access.kind = stored.access->kind = AccessKind::stack;
            } else {
                spilled_.emplace(functions_, fill.slot + i);
            }
        }
    }

    std::uint32_t spilled_bytes() const {
        return static_cast<std::uint32_t>(spilled_.size()) * unit_bytes;
    }

private:
    struct Stored {
        Access* access = nullptr;
        std::uint32_t source = 0;
        std::uint32_t calls = 0;  // that came before it
        std::uint32_t jumps = 0;
        bool is_callers = false;
    };

    std::uint32_t functions_ = 0;
    std::uint32_t calls_ = 0;
    std::uint32_t jumps_ = 0;
    ByteSet written_{max_register_file_bytes};
    std::map<std::int64_t, Stored> stores_;  // by slot
    std::set<std::pair<std::uint32_t, std::int64_t>> spilled_;
};

}  // namespace

std::uint32_t mark_saves(std::span<const FlowNode> flow, std::span<ScratchAccess> accesses) {
    std::set<std::size_t> functions;
    for (const FlowNode& node : flow) {
        if (node.operands.flow == Flow::call)
            functions.insert(node.targets.begin(), node.targets.end());
    }
    Saves saves;
    auto access = accesses.begin();
    for (std::size_t position = 0; position < flow.size(); ++position) {
        const Operands& operands = flow[position].operands;
        if (functions.contains(position)) saves.enter_function();
        if (access != accesses.end() && access->position == position) {
            const Message message = operands.message.value_or(Message{});
            access->access.is_store ? saves.store(*access, message.data)
                                    : saves.fill(*access, message.response);
            ++access;
        }
        saves.follow(operands);
    }
    return saves.spilled_bytes();
}

}  // namespace zeshim::machine
