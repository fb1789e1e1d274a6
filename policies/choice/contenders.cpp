#include "policies/choice/contenders.hpp"

#include <algorithm>

#include "policies/choice/cost.hpp"
#include "policies/choice/register_sizes.hpp"
#include "policies/cure.hpp"

namespace zeshim {
namespace {

// Other good builds fill the field up to this.
constexpr std::size_t usual_field = 4;

bool only_holds(const Step& step, const KernelCase& kernel) {
    return (step.cure->sets == Sets::registers && step.amount == kernel.registers()) ||
           (step.cure->sets == Sets::width && step.amount == kernel.before.simd);
}

std::vector<Recipe> contending_recipes(const KernelCase& kernel) {
    if (!kernel.chosen() || !is_measured(kernel)) return {};
    const Recipe& chosen = kernel.chosen()->recipe;
    std::vector<Recipe> recipes{chosen};
    const Recipe plain = chosen.untuned();
    for (const Step& step : plain.steps) {
        const Recipe milder = plain.without(*step.cure);
        const auto holds = [&](const Step& each) { return only_holds(each, kernel); };
        if (!holds(step) && !std::ranges::all_of(milder.steps, holds)) recipes.push_back(milder);
    }
    // A cure that waits for a launch comes last in a search, so another may have ended that first.
    for (const Cure* cure : all_cures()) {
        if (!cure->needs_group_size || !cure->is_enabled(kernel.settings) ||
            !cure->could_help(kernel))
            continue;
        for (const Recipe& alone : cure->propose(kernel, {})) {
            if (std::ranges::count(recipes, alone) == 0) recipes.push_back(alone);
        }
    }
    return recipes;
}

}  // namespace

bool is_measured(const KernelCase& kernel) {
    return kernel.settings.rebuild.select != Select::by_cost && !demanded_registers(kernel) &&
           kernel.settings.rebuild.use.empty();
}

std::vector<Recipe> missing_contenders(const KernelCase& kernel) {
    std::vector<Recipe> recipes = contending_recipes(kernel);
    std::erase_if(recipes, [&](const Recipe& recipe) {
        return std::ranges::count(kernel.trials, recipe, &Trial::recipe) != 0;
    });
    return recipes;
}

std::vector<const Trial*> contenders_of(const KernelCase& kernel) {
    const std::vector<Recipe> wanted = contending_recipes(kernel);
    if (wanted.empty() || !kernel.enforced()) return {};
    std::vector<const Trial*> field{nullptr};
    std::vector<const Trial*> others;
    for (const Trial& trial : kernel.trials) {
        if (trial.outcome == Outcome::rejected) continue;
        (std::ranges::count(wanted, trial.recipe) != 0 ? field : others).push_back(&trial);
    }
    while (!others.empty() && field.size() < usual_field) {
        const auto best = std::ranges::min_element(
            others, [&](const Trial* a, const Trial* b) { return is_better(kernel, *a, *b); });
        field.push_back(*best);
        others.erase(best);
    }
    std::stable_sort(field.begin() + 1, field.end(), [](const Trial* a, const Trial* b) {
        return a->recipe.steps.size() < b->recipe.steps.size();
    });
    return field;
}

}  // namespace zeshim
