#include "policies/cure.hpp"

#include <algorithm>

#include "cure_list.hpp"
#include "policies/choice/register_sizes.hpp"

namespace zeshim {

namespace cures {
#define ZESHIM_DECLARE_CURE(file) const Cure& file();
ZESHIM_CURES(ZESHIM_DECLARE_CURE)
}  // namespace cures

namespace {

// By a size that was tried alone, and failed for a reason that no other step can mend.
bool is_ruled_out(const KernelCase& kernel, const Recipe& recipe) {
    return std::ranges::any_of(kernel.trials, [&](const Trial& trial) {
        const ReasonCode code = trial.reason.code;
        return recipe.registers() != 0 && trial.recipe == register_recipe(recipe.registers()) &&
               (code == ReasonCode::registers_unchanged || code == ReasonCode::group_too_small ||
                code == ReasonCode::low_occupancy || code == ReasonCode::build_failed ||
                code == ReasonCode::worker_died);
    });
}

}  // namespace

std::vector<const Cure*> all_cures() {
#define ZESHIM_LIST_CURE(file) &cures::file(),
    std::vector<const Cure*> all{ZESHIM_CURES(ZESHIM_LIST_CURE)};
    std::ranges::sort(all, {}, &Cure::rank);
    return all;
}

std::vector<Recipe> bases_for_a_further_cure(const KernelCase& kernel,
                                             std::span<const Recipe> recipes) {
    std::vector<Recipe> bases(recipes.begin(), recipes.end());
    std::erase_if(bases, [&](const Recipe& recipe) { return is_ruled_out(kernel, recipe); });
    // Left to itself, the compiler might give the kernel fewer registers this time.
    const bool must_hold = kernel.registers() > default_registers && !kernel.register_pin;
    const Recipe as_it_is = must_hold ? register_recipe(kernel.registers()) : Recipe{};
    const std::uint32_t most = bases.empty() ? as_it_is.registers() : bases.back().registers();
    std::erase_if(bases, [&](const Recipe& recipe) { return recipe.registers() != most; });
    if (most == as_it_is.registers() && !demanded_registers(kernel))
        bases.insert(bases.begin(), as_it_is);
    return bases;
}

const Cure& cure_of(const Step& step) {
#define ZESHIM_MATCH_CURE(file) \
    if (cures::file().name == step.cure) return cures::file();
    ZESHIM_CURES(ZESHIM_MATCH_CURE)
    throw FormatError("a recipe names an unknown cure");
}

}  // namespace zeshim
