#include "policies/cure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cure_list.hpp"

namespace zeshim {

namespace cures {
#define ZESHIM_DECLARE_CURE(file) const Cure& file();
ZESHIM_CURES(ZESHIM_DECLARE_CURE)
}  // namespace cures

bool Cure::is_enabled(const Settings& settings) const {
    return settings.large_grf.enabled && keys.front().number_in(settings) != 0;
}

std::vector<const Cure*> all_cures() {
#define ZESHIM_LIST_CURE(file) &cures::file(),
    std::vector<const Cure*> all{ZESHIM_CURES(ZESHIM_LIST_CURE)};
    std::ranges::sort(all, {}, &Cure::rank);
    return all;
}

// A setting that has not helped one build of a kernel seldom helps another, so it gets one try.
std::vector<Recipe> FinalizerCure::propose(const KernelCase& kernel, const Recipe& base) const {
    const bool has_had_its_try = std::ranges::any_of(kernel.trials, [&](const Trial& trial) {
        return trial.is_usable() && trial.recipe.find(*this);
    });
    // What lies in private memory is settled before the finalizer runs.
    if (has_had_its_try || !kernel.still_spills()) return {};
    return {base.with({this})};
}

void FinalizerCure::apply(const Step& /*step*/, const Program& /*program*/,
                          Candidate& candidate) const {
    candidate.environment.emplace_back(variable);
}

}  // namespace zeshim
