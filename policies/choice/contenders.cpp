#include "policies/choice/contenders.hpp"

#include <algorithm>
#include <array>

#include "policies/choice/cost.hpp"
#include "policies/choice/judgement.hpp"
#include "policies/choice/proposals.hpp"
#include "policies/choice/register_sizes.hpp"

namespace zeshim {
namespace {

// Builds that no set of cures would choose fill the field up to this.
constexpr std::size_t usual_field = 4;

struct CureSet {
    bool large_grf = false;
    bool narrow_simd = false;
    bool private_to_slm = false;

    bool is_within(const Settings& settings) const {
        return (!large_grf || settings.large_grf.enabled) &&
               (!narrow_simd || settings.large_grf.narrow_simd != Narrowing::off) &&
               (!private_to_slm || settings.private_to_slm.enabled);
    }

    std::vector<std::string> names() const {
        std::vector<std::string> all;
        if (large_grf) all.emplace_back("large_grf");
        if (narrow_simd) all.emplace_back("narrow_simd");
        if (private_to_slm) all.emplace_back("private_to_slm");
        return all;
    }
};

// Simplest first.
constexpr std::array cure_sets{CureSet{true}, CureSet{true, true}, CureSet{false, false, true},
                               CureSet{true, false, true}, CureSet{true, true, true}};

const Trial* find_trial(const KernelCase& kernel, const Recipe& recipe) {
    for (const std::vector<Trial>* trials : {&kernel.trials, &kernel.race_trials}) {
        const auto found = std::ranges::find(*trials, recipe, &Trial::recipe);
        if (found != trials->end()) return &*found;
    }
    return nullptr;
}

// The search with these cures alone, as far as the kernel's trials tell how it would go.
KernelCase replayed(const KernelCase& kernel, const CureSet& cures) {
    KernelCase replay = kernel;
    replay.trials.clear();
    replay.settings.large_grf.enabled = cures.large_grf;
    if (!cures.narrow_simd) replay.settings.large_grf.narrow_simd = Narrowing::off;
    replay.settings.private_to_slm.enabled = cures.private_to_slm;
    for (;;) {
        const std::vector<Recipe> untried = untried_recipes(replay);
        const Trial* known = untried.empty() ? nullptr : find_trial(kernel, untried.front());
        if (!known) return replay;
        Trial trial = *known;
        if (trial.outcome == Outcome::chosen) trial.outcome = Outcome::beaten;
        add_trial(replay, std::move(trial));
    }
}

}  // namespace

bool is_measured(const KernelCase& kernel) {
    return kernel.settings.rebuild.select != Select::by_cost && kernel.enforced() &&
           !demanded_registers(kernel);
}

std::vector<Recipe> recipes_to_build(const KernelCase& kernel) {
    std::vector<Recipe> recipes = untried_recipes(kernel);
    if (!kernel.chosen() || !is_measured(kernel)) return recipes;
    for (const CureSet& cures : cure_sets) {
        if (!recipes.empty()) break;
        if (cures.is_within(kernel.settings)) recipes = untried_recipes(replayed(kernel, cures));
    }
    return recipes;
}

void add_built_trial(KernelCase& kernel, Trial trial) {
    if (!is_measured(kernel) || !untried_recipes(kernel).empty())
        return add_trial(kernel, std::move(trial));
    kernel.race_trials.push_back(std::move(trial));
}

std::vector<Entrant> entrants_of(const KernelCase& kernel) {
    if (!kernel.chosen() || !is_measured(kernel)) return {};
    std::vector<Entrant> entrants(1);
    const auto enter = [&](const Trial* trial, std::vector<std::string> cures) {
        if (std::ranges::count(entrants, trial, &Entrant::trial) == 0)
            entrants.push_back({trial, std::move(cures)});
    };
    for (const CureSet& cures : cure_sets) {
        if (!cures.is_within(kernel.settings)) continue;
        const KernelCase replay = replayed(kernel, cures);
        if (replay.chosen()) enter(find_trial(kernel, replay.chosen()->recipe), cures.names());
    }
    enter(kernel.chosen(), {});

    std::vector<const Trial*> others;
    for (const Trial& trial : kernel.trials) {
        if (trial.outcome == Outcome::beaten) others.push_back(&trial);
    }
    while (!others.empty() && entrants.size() < usual_field) {
        const auto best = std::ranges::min_element(
            others, [&](const Trial* a, const Trial* b) { return is_better(kernel, *a, *b); });
        enter(*best, {});
        others.erase(best);
    }
    return entrants;
}

}  // namespace zeshim
