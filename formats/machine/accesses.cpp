#include "formats/machine/accesses.hpp"

#include <algorithm>

#include "formats/machine/call_stack.hpp"
#include "formats/machine/loops.hpp"
#include "formats/machine/private_memory.hpp"
#include "formats/machine/scratch.hpp"

namespace zeshim::machine {

Accesses find_accesses(const Disassembly& code, std::span<const FlowNode> flow, MemoryUse use) {
    std::vector<ScratchAccess> spills = find_spills(code);
    Accesses found;
    if (use.needs_operands()) find_slots(flow, spills);
    if (use.has_call_stack) found.spilled_bytes = mark_saves(flow, spills);
    if (use.has_private_memory) found.all = find_private_accesses(code, flow, spills);
    for (const ScratchAccess& spill : spills) found.all.push_back(spill.access);
    std::ranges::sort(found.all, {}, &Access::offset);
    return found;
}

std::uint64_t loop_weight(std::uint32_t depth) {
    constexpr std::uint32_t deepest = 8;
    return std::uint64_t{1} << (2 * std::min(depth, deepest));
}

void AccessCounts::add(const Access& access, std::uint32_t loop_depth) {
    ++(access.is_store ? stores : loads);
    in_loops += loop_depth > 0 ? 1 : 0;
    weighted_bytes += access.bytes * loop_weight(loop_depth);
}

void CodeFigures::add_to(Figures& figures) const {
    const std::uint64_t items = std::max(figures.simd.value_or(1), 1U);
    const auto traffic_of = [&](const AccessCounts& counts) {
        return static_cast<std::uint32_t>(
            std::min<std::uint64_t>((counts.weighted_bytes + items - 1) / items, UINT32_MAX));
    };
    figures.instructions = instructions;
    figures.spill_stores = spills.stores;
    figures.spill_fills = spills.loads;
    figures.loop_spill_accesses = spills.in_loops;
    figures.spill_traffic = traffic_of(spills);
    figures.private_stores = private_memory.stores;
    figures.private_loads = private_memory.loads;
    figures.loop_private_accesses = private_memory.in_loops;
    figures.private_traffic = traffic_of(private_memory);
    figures.peak_live_registers = peak_live;
    if (!spilled_bytes) return;
    const std::uint32_t reported = figures.spill_bytes.value_or(0);
    figures.stack_bytes = reported - std::min(reported, *spilled_bytes);
    figures.stack_accesses = stack_accesses;
}

CodeFigures count_accesses(const Disassembly& code, const Accesses& accesses) {
    CodeFigures counted{.instructions = static_cast<std::uint32_t>(code.offsets().size()),
                        .spilled_bytes = accesses.spilled_bytes};
    if (accesses.all.empty()) return counted;
    const Loops loops(backward_jumps_and_calls(code));
    for (const Access& access : accesses.all) {
        if (access.kind == AccessKind::stack) {
            ++counted.stack_accesses;
        } else {
            (access.kind == AccessKind::spill ? counted.spills : counted.private_memory)
                .add(access, loops.depth(access.offset));
        }
    }
    return counted;
}

}  // namespace zeshim::machine
