#include "engine/decision.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "policies/choice/judgement.hpp"
#include "policies/choice/proposals.hpp"

namespace zeshim::engine {

bool Decision::wants_trials() const {
    return !rescued_from && !kernel.obstacle && needs_attention(kernel) && !keeps_original(kernel);
}

bool Decision::wants_reading() const {
    return kernel.settings.machine_code.enabled && !kernel.before.instructions &&
           (kernel.spill() > 0 || kernel.before.private_bytes > 0U || needs_attention(kernel) ||
            kernel.settings.pressure.enabled);
}

bool Decision::needs_search_for(std::uint32_t group_items) const {
    return awaits_group_size ||
           (kernel.chosen() && !takes(kernel, *kernel.chosen(), {.group_items = group_items}));
}

Decision Decision::reopened_for(std::uint32_t group_items) const {
    Decision opened = *this;
    opened.kernel.launch_group_items = group_items;
    opened.kernel.trials.clear();
    opened.has_compiled = opened.has_missed = opened.awaits_group_size = false;
    opened.cost_ms = 0;
    return opened;
}

Verdict Decision::verdict() const {
    if (rescued_from || kernel.chosen()) return Verdict::rebuilt;
    if (!kernel.trials.empty()) return Verdict::kept;
    const bool has_pressure = needs_attention(kernel) || kernel.before.loop_private_accesses > 0U;
    return has_pressure ? Verdict::skipped : Verdict::healthy;
}

Recipe Decision::recipe() const {
    if (rescued_from) return register_recipe(large_registers);
    return kernel.chosen() ? kernel.chosen()->recipe : Recipe{};
}

Reason Decision::reason() const {
    if (rescued_from) {
        return {ReasonCode::build_failed_at_default,
                fmt::format("the application's build failed with {:#x}; the whole module is large",
                            *rescued_from)};
    }
    if (const Trial* chosen = kernel.chosen()) return chosen->reason;
    // A held width or a further cure failing says less than the first try does.
    if (!kernel.trials.empty()) return kernel.trials.front().reason;
    if (needs_attention(kernel)) return why_nothing_tried(kernel);
    if (kernel.before.loop_private_accesses > 0U) {
        return {ReasonCode::private_memory,
                fmt::format("its loops have {} of private memory, and {} is false",
                            counted(*kernel.before.loop_private_accesses, "access"),
                            private_memory_key)};
    }
    if (kernel.spill() == 0) return {ReasonCode::no_spill, "it does not spill"};
    return {ReasonCode::below_threshold,
            fmt::format("it spills {} bytes, and large_grf.spill_threshold is {}", kernel.spill(),
                        kernel.settings.large_grf.spill_threshold)};
}

}  // namespace zeshim::engine
