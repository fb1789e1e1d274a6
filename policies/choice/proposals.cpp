#include "policies/choice/proposals.hpp"

#include <algorithm>

#include "policies/choice/contenders.hpp"
#include "policies/choice/cost.hpp"
#include "policies/choice/register_sizes.hpp"
#include "policies/cure.hpp"

namespace zeshim {
namespace {

// Returns the builds that rebuild.use names, without the original.
std::vector<Recipe> named_recipes(const KernelCase& kernel) {
    std::vector<Recipe> recipes;
    for (SizedRecipe& each : parse_sized_recipes(kernel.settings.rebuild.use)) {
        if (!each.recipe.steps.empty()) recipes.push_back(std::move(each.recipe));
    }
    return recipes;
}

std::variant<Recipe, Reason> completed(const KernelCase& kernel, Recipe recipe) {
    for (Step& step : recipe.steps) {
        const auto whole = step.cure->step_for(kernel, step.amount);
        if (const auto* reason = std::get_if<Reason>(&whole)) return *reason;
        step = std::get<Step>(whole);
    }
    return recipe;
}

std::vector<const Cure*> cures_in_turn(const Settings& settings) {
    std::vector<const Cure*> cures = all_cures();
    std::erase_if(cures, [&](const Cure* cure) { return !cure->is_enabled(settings); });
    std::ranges::sort(cures, {}, &Cure::turn);
    return cures;
}

// Left to itself, the compiler might give the kernel fewer registers this time.
Recipe as_it_is(const KernelCase& kernel) {
    const bool must_hold = kernel.registers() > default_registers && !kernel.study.register_pin;
    return must_hold ? register_recipe(kernel.registers()) : Recipe{};
}

bool stands_alone(const Recipe& recipe) {
    return std::ranges::any_of(recipe.steps,
                               [](const Step& step) { return step.cure->stands_alone; });
}

// Returns the recipe that further cures go on from. More registers stay even where they gain
// nothing alone, since the other cures often need them.
Recipe base_recipe(const KernelCase& kernel) {
    Recipe base = as_it_is(kernel);
    const Figures* least = &kernel.before;
    for (const Trial& trial : kernel.trials) {
        const bool only_resizes = trial.figures.simd == kernel.before.simd &&
                                  std::ranges::none_of(trial.recipe.steps, [](const Step& step) {
                                      return step.cure->sets == Sets::nothing;
                                  });
        if (!trial.is_usable() || (!only_resizes && !spills_less(kernel, trial.figures, *least)))
            continue;
        if (!stands_alone(trial.recipe)) base = trial.recipe;
        least = &trial.figures;
    }
    return base;
}

std::vector<Recipe> proposed_recipes(const KernelCase& kernel) {
    const std::vector<const Cure*> cures = cures_in_turn(kernel.settings);
    const std::optional<std::uint32_t> demanded = demanded_registers(kernel);
    // Other cures are for a spill, and wait until the kernel has the size that a rule demands.
    const auto may_act = [&](const Cure* cure, const Recipe& recipe) {
        return cure->sets == Sets::registers ||
               (kernel.needs_further_cure() && (!demanded || demanded == recipe.registers()));
    };
    Recipe first = as_it_is(kernel);
    const bool is_beginning = std::ranges::all_of(kernel.trials, stands_alone, &Trial::recipe);
    for (const Cure* cure : cures) {
        if (is_beginning && !stands_alone(first) && may_act(cure, first))
            cure->predict(kernel, first);
    }
    if (first != as_it_is(kernel)) return {first};

    std::vector<Recipe> recipes;
    const Recipe base = base_recipe(kernel);
    for (const Cure* cure : cures) {
        if (may_act(cure, base))
            std::ranges::move(cure->propose(kernel, base), std::back_inserter(recipes));
    }
    return recipes;
}

// With other registers the compiler may change the width. Holding it to the old one is no
// narrowing.
Recipe held_to_its_width(const KernelCase& kernel, const Recipe& recipe) {
    const auto has_strayed = [&](const Trial& trial) {
        return trial.reason.code == ReasonCode::simd_changed && trial.recipe.simd() == 0 &&
               trial.recipe.registers() == recipe.registers();
    };
    const bool must_hold = recipe.simd() == 0 && std::ranges::any_of(kernel.trials, has_strayed);
    return must_hold ? recipe.with(Sets::width, kernel.before.simd.value_or(0)) : recipe;
}

bool is_settled(const KernelCase& kernel, const Recipe& recipe) {
    return std::ranges::any_of(kernel.trials, [&](const Trial& trial) {
        return trial.recipe == recipe || trial.reason.code == ReasonCode::timed_out ||
               trial.reason.code == ReasonCode::not_cached ||
               (trial.futile_step && std::ranges::count(recipe.steps, *trial.futile_step) != 0);
    });
}

}  // namespace

bool needs_attention(const KernelCase& kernel) {
    return kernel.spill() > kernel.settings.large_grf.spill_threshold ||
           kernel.minds_private_memory(kernel.before) || demanded_registers(kernel) ||
           !named_recipes(kernel).empty();
}

bool keeps_original(const KernelCase& kernel) {
    return !kernel.settings.rebuild.use.empty() && named_recipes(kernel).empty();
}

std::optional<Recipe> next_recipe(const KernelCase& kernel) {
    if (kernel.obstacle) return std::nullopt;
    std::vector<Recipe> recipes;
    if (kernel.settings.rebuild.use.empty() && (!kernel.chosen() || kernel.needs_further_cure()))
        recipes = proposed_recipes(kernel);
    for (const Recipe& named : named_recipes(kernel)) {
        if (const auto whole = completed(kernel, named); whole.index() == 0)
            recipes.push_back(std::get<Recipe>(whole));
    }
    for (const Recipe& proposed : recipes) {
        Recipe recipe = held_to_its_width(kernel, proposed);
        if (!recipe.steps.empty() && !is_settled(kernel, recipe)) return recipe;
    }
    return std::nullopt;
}

const Trial* trial_of_named(const KernelCase& kernel, const Recipe& named) {
    const std::string held = named.with(Sets::width, kernel.before.simd.value_or(0)).label();
    for (const Trial& trial : kernel.trials) {
        const std::string label = trial.recipe.label();
        if (trial.outcome != Outcome::rejected &&
            (label == named.label() || (named.simd() == 0 && label == held)))
            return &trial;
    }
    return nullptr;
}

std::string why_not_built(const KernelCase& kernel, const Recipe& named) {
    const auto whole = completed(kernel, named);
    return whole.index() == 0 ? "it gave no build that can run" : std::get<Reason>(whole).detail;
}

Recipe equivalent_recipe(const KernelCase& kernel, const Recipe& recipe) {
    for (const Trial& trial : kernel.trials) {
        const std::uint32_t simd = trial.figures.simd.value_or(0);
        if (trial.recipe.simd() == 0 && trial.recipe.with(Sets::width, simd) == recipe)
            return trial.recipe;
    }
    return recipe;
}

bool awaits_group_size(const KernelCase& kernel) {
    if (kernel.obstacle || kernel.known_group_items() != 0) return false;
    if (!kernel.settings.rebuild.use.empty())
        return std::ranges::any_of(named_recipes(kernel), &Recipe::needs_group_size);
    // In a race such a cure also runs alone, against the one that has removed the spill.
    return std::ranges::any_of(cures_in_turn(kernel.settings), [&](const Cure* cure) {
        return cure->needs_group_size &&
               (kernel.needs_further_cure() || (is_measured(kernel) && cure->could_help(kernel)));
    });
}

Reason why_nothing_tried(const KernelCase& kernel) {
    if (!kernel.settings.rebuild.use.empty()) {
        const std::vector<Recipe> recipes = named_recipes(kernel);
        const auto named = completed(kernel, recipes.empty() ? Recipe{} : recipes.front());
        const Reason as_asked{ReasonCode::disabled, "rebuild.use keeps the original"};
        return kernel.obstacle.value_or(named.index() == 0 ? as_asked : std::get<Reason>(named));
    }
    std::vector<const Cure*> enabled = cures_in_turn(kernel.settings);
    if (kernel.obstacle && !enabled.empty()) return *kernel.obstacle;
    // A later cure's reason says more, since the user has asked for that one.
    std::ranges::reverse(enabled);
    for (const Cure* cure : enabled) {
        if (std::optional<Reason> reason = cure->why_unused(kernel)) return std::move(*reason);
    }
    return why_no_register_size(kernel);
}

std::vector<std::string> untried_keys(const KernelCase& kernel) {
    if (needs_attention(kernel) && next_recipe(kernel)) return {};
    std::vector<std::string> keys;
    KernelCase minding = kernel;
    if (!kernel.settings.rebuild.private_memory && kernel.settings.rebuild.use.empty() &&
        kernel.best().loop_private_accesses > 0U) {
        minding.settings.rebuild.private_memory = true;
        keys.emplace_back(private_memory_key);
    }
    if (kernel.obstacle || !minding.needs_further_cure()) return {};
    const bool has_next = next_recipe(minding).has_value();
    for (const Cure* cure : all_cures()) {
        if (!cure->could_help(kernel)) continue;
        KernelCase changed = minding;
        turn_on(cure->switch_key, changed.settings);
        // A launch will show the size.
        if (!cure->is_enabled(kernel.settings) && cure->needs_group_size &&
            kernel.known_group_items() == 0) {
            changed.launch_group_items = 1;
        }
        const bool is_off = !cure->is_enabled(kernel.settings);
        if (has_next ? is_off : next_recipe(changed).has_value())
            keys.emplace_back(cure->switch_key);
    }
    return keys;
}

void turn_on(std::string_view key, Settings& settings) {
    const config::Option& option = *config::find_option(key);
    option.set(settings, option.value_for_true());
}

}  // namespace zeshim
