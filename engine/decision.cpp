#include "engine/decision.hpp"

#include <fmt/core.h>

#include "policies/choice/judgement.hpp"
#include "policies/choice/proposals.hpp"

namespace zeshim::engine {

bool Decision::wants_trials() const {
    return !rescued_from && !kernel.obstacle && needs_attention(kernel) && !keeps_original(kernel);
}

bool Decision::wants_reading() const {
    return kernel.settings.machine_code.enabled && !kernel.before.instructions &&
           (kernel.spill() > 0 || needs_attention(kernel) || kernel.settings.pressure.enabled);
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
    return needs_attention(kernel) ? Verdict::skipped : Verdict::healthy;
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
    if (kernel.spill() == 0) return {ReasonCode::no_spill, "it does not spill"};
    return {ReasonCode::below_threshold,
            fmt::format("it spills {} bytes, and large_grf.spill_threshold is {}", kernel.spill(),
                        kernel.settings.large_grf.spill_threshold)};
}

}  // namespace zeshim::engine
