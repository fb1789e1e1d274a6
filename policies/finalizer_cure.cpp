#include "policies/finalizer_cure.hpp"

#include <fmt/core.h>

#include "policies/build_options.hpp"

namespace zeshim {

void FinalizerCure::propose(const KernelCase& kernel, std::vector<Recipe>& recipes) const {
    if (!kernel.still_spills()) return;
    for (const Recipe& base : bases_for_a_further_cure(kernel, recipes)) {
        recipes.push_back(base.with(name, 1));
    }
}

void FinalizerCure::apply(const Step& /*step*/, const Program& /*program*/,
                          Candidate& candidate) const {
    candidate.environment.emplace_back(variable_);
    // Older drivers cache a build by its flags alone, and would give it to the application.
    build_options::add(candidate.source, fmt::format("-DZESHIM_{}", name));
}

}  // namespace zeshim
