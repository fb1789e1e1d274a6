#include "policies/rebuild/proposals.hpp"

#include <algorithm>

#include "policies/rebuild/cure.hpp"
#include "policies/rebuild/register_sizes.hpp"

namespace zeshim {
namespace {

bool is_settled(const KernelCase& kernel, const Recipe& recipe) {
    return std::ranges::any_of(kernel.trials, [&](const Trial& trial) {
        return trial.recipe == recipe ||
               (trial.futile_step && std::ranges::count(recipe.steps, *trial.futile_step) != 0);
    });
}

// With more registers the compiler may go wider. Holding it to the old width is no narrowing.
void propose_old_width(const KernelCase& kernel, std::vector<Recipe>& recipes) {
    if (kernel.trials.empty() || !kernel.before.simd) return;
    const Trial& last = kernel.trials.back();
    if (last.reason.code != ReasonCode::simd_changed || last.recipe.simd() != 0) return;
    recipes.insert(recipes.begin(), last.recipe.with(width_cure, *kernel.before.simd));
}

}  // namespace

bool needs_attention(const KernelCase& kernel) {
    return kernel.spill() > kernel.settings.large_grf.spill_threshold || demanded_registers(kernel);
}

std::vector<Recipe> untried_recipes(const KernelCase& kernel) {
    if (kernel.obstacle || (kernel.chosen() && !kernel.still_spills())) return {};
    std::vector<Recipe> recipes;
    for (const Cure* cure : all_cures()) {
        if (cure->is_enabled(kernel.settings)) cure->propose(kernel, recipes);
    }
    propose_old_width(kernel, recipes);
    std::erase_if(recipes, [&](const Recipe& recipe) { return is_settled(kernel, recipe); });
    return recipes;
}

Reason why_nothing_tried(const KernelCase& kernel) {
    std::vector<const Cure*> enabled = all_cures();
    std::erase_if(enabled, [&](const Cure* cure) { return !cure->is_enabled(kernel.settings); });
    if (kernel.obstacle && !enabled.empty()) return *kernel.obstacle;
    // A later cure's reason says more, since the user has asked for that one.
    std::ranges::reverse(enabled);
    for (const Cure* cure : enabled) {
        if (std::optional<Reason> reason = cure->why_unused(kernel)) return std::move(*reason);
    }
    return why_no_register_size(kernel);
}

Hash case_hash(const KernelCase& kernel) {
    const Settings& settings = kernel.settings;
    Hash hash;
    hash.add(kernel.name).add(kernel.spill()).add(kernel.registers());
    hash.add(kernel.before.simd.value_or(0)).add(kernel.known_group_items());
    hash.add(settings.large_grf.spill_threshold).add(settings.rebuild.max_memory_percent);
    for (const Cure* cure : all_cures()) cure->add_to_key(settings, hash.add(cure->name));
    return hash;
}

}  // namespace zeshim
