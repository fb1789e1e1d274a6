#include "policies/choice/proposals.hpp"

#include <algorithm>
#include <bit>

#include "policies/choice/contenders.hpp"
#include "policies/choice/cost.hpp"
#include "policies/choice/judgement.hpp"
#include "policies/choice/register_sizes.hpp"
#include "policies/cure.hpp"

namespace zeshim {
namespace {

bool is_settled(const KernelCase& kernel, const Recipe& recipe) {
    return std::ranges::any_of(kernel.trials, [&](const Trial& trial) {
        // A driver that refuses one fresh binary refuses them all.
        return trial.recipe == recipe || trial.reason.code == ReasonCode::not_loadable ||
               (trial.futile_step && std::ranges::count(recipe.steps, *trial.futile_step) != 0);
    });
}

// Two ways to tune the finalizer are not combined if one of them has gained nothing alone.
bool combines_in_vain(const KernelCase& kernel, const Recipe& recipe) {
    const Recipe plain = recipe.untuned();
    if (recipe.steps.size() < plain.steps.size() + 2) return false;
    const auto base = std::ranges::find(kernel.trials, plain, &Trial::recipe);
    const Figures& untuned = base == kernel.trials.end() ? kernel.before : base->figures;
    return std::ranges::any_of(kernel.trials, [&](const Trial& trial) {
        return trial.recipe != plain && trial.recipe.untuned() == plain &&
               (!trial.figures.spill_bytes || !spills_less(kernel, trial.figures, untuned));
    });
}

// With other registers the compiler may change the width. Holding it to the old one is no
// narrowing.
void hold_old_width(const KernelCase& kernel, Recipe& recipe) {
    const auto has_strayed = [&](const Trial& trial) {
        return trial.reason.code == ReasonCode::simd_changed && trial.recipe.simd() == 0 &&
               trial.recipe.registers() == recipe.registers();
    };
    if (recipe.simd() == 0 && kernel.before.simd &&
        std::ranges::any_of(kernel.trials, has_strayed)) {
        recipe = recipe.with(width_cure, *kernel.before.simd);
    }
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
    for (Recipe& recipe : recipes) hold_old_width(kernel, recipe);
    std::erase_if(recipes, [&](const Recipe& recipe) {
        return is_settled(kernel, recipe) || combines_in_vain(kernel, recipe);
    });
    return recipes;
}

bool awaits_group_size(const KernelCase& kernel) {
    if (kernel.obstacle || kernel.known_group_items() != 0) return false;
    // In a race such a cure also runs alone, against the one that has removed the spill.
    const bool has_rival = is_measured(kernel) && kernel.arrays && kernel.arrays->bytes > 0;
    if (!kernel.still_spills() && !has_rival) return false;
    return std::ranges::any_of(all_cures(), [&](const Cure* cure) {
        return cure->needs_group_size && cure->is_enabled(kernel.settings);
    });
}

KernelCase for_launches_of(const KernelCase& searched, std::uint32_t group_items) {
    KernelCase kernel = searched;
    kernel.launch_group_items = group_items;
    kernel.race_trials.clear();
    const Trial* chosen = searched.chosen();
    if (chosen && takes(searched, *chosen, {.group_items = group_items})) return kernel;
    // The others will need their binaries again.
    std::erase_if(kernel.trials,
                  [](const Trial& each) { return each.outcome != Outcome::rejected; });
    return kernel;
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
    hash.add(kernel.launch_group_items)
        .add(std::bit_cast<std::uint64_t>(settings.rebuild.min_occupancy));
    hash.add(settings.large_grf.spill_threshold).add(settings.rebuild.max_memory_percent);
    hash.add(settings.pressure.enabled).add(is_measured(kernel));
    for (const Cure* cure : all_cures()) cure->add_to_key(settings, hash.add(cure->name));
    return hash;
}

}  // namespace zeshim
