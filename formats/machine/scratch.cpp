#include "formats/machine/scratch.hpp"

#include <array>
#include <map>

namespace zeshim::machine {
namespace {

using Slot = ScratchAccess::Slot;

std::uint32_t bits(std::uint64_t descriptor, unsigned first, unsigned count) {
    return static_cast<std::uint32_t>(descriptor >> first) & ((1U << count) - 1);
}

bool text_has(const Disassembly& code, std::uint32_t offset, std::string_view unit,
              std::string_view operand) {
    const std::string text = code.text(offset);
    return text.find(unit) != text.npos && text.find(operand) != text.npos;
}

// The load-store cache's messages name an operation, a number of elements and their size.
std::optional<ScratchAccess> block_access(std::uint32_t offset, std::uint32_t operation,
                                          std::uint32_t vector, std::uint32_t element) {
    constexpr std::uint32_t load = 0;
    constexpr std::uint32_t store = 4;
    constexpr std::array<std::uint32_t, 8> elements{1, 2, 3, 4, 8, 16, 32, 64};
    if (operation != load && operation != store) return std::nullopt;
    return ScratchAccess{.access = {offset, operation == store, elements.at(vector) << element},
                         .slot_source = Slot::in_address};
}

// The older data port has a message for the first 128 KiB. Spills past those, and those on a call
// stack, go by blocks of 16 bytes to the surface that has no state.
std::optional<ScratchAccess> data_port_access(const Disassembly& code, std::uint32_t offset,
                                              std::uint32_t send) {
    if (bits(send, 18, 1) != 0) {
        if (!text_has(code, offset, "send.dc0", "")) return std::nullopt;
        return ScratchAccess{.access = {offset, bits(send, 17, 1) != 0, 32U << bits(send, 12, 2)},
                             .slot = std::int64_t{bits(send, 0, 12)} * 32};
    }
    if (bits(send, 0, 8) != 0xff || !text_has(code, offset, "send.dc0", "oword block"))
        return std::nullopt;
    return ScratchAccess{.access = {offset, bits(send, 17, 1) != 0, 8U << bits(send, 8, 3)},
                         .slot_source = Slot::in_header};
}

// The compiler reaches private arrays through a0.0, and keeps a0.2 for spills. Under sendg only
// spills move whole registers.
std::optional<ScratchAccess> spill_at(const Disassembly& code, std::uint32_t offset) {
    if (const auto send = code.send_descriptor(offset)) {
        if (auto access = data_port_access(code, offset, *send)) return access;
        const bool is_surface_block = bits(*send, 29, 2) == 2 && bits(*send, 15, 1) != 0;
        if (is_surface_block && text_has(code, offset, "send.ugm", "a0.2 "))
            return block_access(offset, bits(*send, 0, 6), bits(*send, 12, 3), bits(*send, 9, 3));
    } else if (const auto sendg = code.sendg_descriptor(offset)) {
        if (bits(*sendg, 10, 1) != 0 && names_scratch_surface(code, offset))
            return block_access(offset, bits(*sendg, 0, 6), bits(*sendg, 7, 3),
                                bits(*sendg, 11, 3));
    }
    return std::nullopt;
}

// The constants that registers hold. A sum's other part counts as zero, since it is the frame's.
class Constants {
public:
    std::int64_t at(std::uint32_t byte) const {
        const auto found = by_byte_.find(byte);
        return found == by_byte_.end() ? 0 : found->second;
    }

    void follow(const Operands& operands) {
        for (const Span written : operands.writes) {
            const bool adds_to_itself =
                !operands.reads.empty() && operands.reads.front().first == written.first;
            const std::int64_t base = adds_to_itself ? at(written.first) : 0;
            by_byte_.erase(by_byte_.lower_bound(written.first),
                           by_byte_.lower_bound(written.first + written.size));
            if (operands.constant) by_byte_[written.first] = base + *operands.constant;
        }
    }

private:
    std::map<std::uint32_t, std::int64_t> by_byte_;
};

}  // namespace

std::vector<ScratchAccess> find_spills(const Disassembly& code) {
    std::vector<ScratchAccess> spills;
    for (std::size_t position = 0; position < code.offsets().size(); ++position) {
        if (const auto spill = spill_at(code, code.offsets()[position]))
            spills.emplace_back(*spill).position = position;
    }
    return spills;
}

void find_slots(std::span<const FlowNode> flow, std::span<ScratchAccess> spills) {
    Constants constants;
    std::size_t position = 0;
    for (ScratchAccess& spill : spills) {
        while (position < spill.position) constants.follow(flow[position++].operands);
        const Message message = flow[position].operands.message.value_or(Message{});
        if (spill.slot_source == Slot::in_address)
            spill.slot = constants.at(message.address) + message.displacement;
        if (spill.slot_source == Slot::in_header)
            spill.slot = constants.at(message.address + 8) * 16;
    }
}

bool names_scratch_surface(const Disassembly& code, std::uint32_t offset) {
    if (const auto send = code.send_descriptor(offset))
        return bits(*send, 29, 2) == 2 && text_has(code, offset, "send.ugm", "");
    const auto sendg = code.sendg_descriptor(offset);
    return sendg && bits(*sendg, 14, 2) == 3 && text_has(code, offset, ".ugm", " s0.56 ");
}

}  // namespace zeshim::machine
