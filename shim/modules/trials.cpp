#include "shim/modules/trials.hpp"

#include <fmt/core.h>

#include "base/clock.hpp"
#include "policies/rebuild/provenance.hpp"
#include "policies/rebuild/search.hpp"
#include "shim/modules/dumps.hpp"

namespace zeshim {
namespace {

void fail(Trial& trial, Outcome outcome, const DriverError& error) {
    trial.outcome = outcome;
    trial.error_code = error.code;
    trial.detail = error.what();
}

void measure(Sibling& sibling, const KernelCase& kernel, Trial& trial, Judge judge) {
    try {
        trial.figures = sibling.built.measure(kernel.name, trial.recipe.registers).figures;
        judge(kernel, trial);
    } catch (const DriverError& error) {
        const bool too_small = error.code == ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
        fail(trial, too_small ? Outcome::group_too_small : Outcome::build_failed, error);
    }
}

}  // namespace

bool run_trial(ModuleState& module, std::span<Decision* const> decisions, const Recipe& recipe,
               const Candidate& candidate, Judge judge) {
    const Decision& first = *decisions.front();
    dump_if_asked(module, first.kernel.settings, first.rules, candidate.source, recipe.label());

    const double start = milliseconds();
    Trial shared{.recipe = recipe, .detail = candidate.remarks};
    std::shared_ptr<Sibling> sibling;
    try {
        sibling = module.build_sibling(candidate.source);
    } catch (const DriverError& error) {
        fail(shared, Outcome::build_failed, error);
    }
    shared.cost_ms = milliseconds_since(start);

    const bool built = sibling != nullptr;
    if (built && module.source.native) {
        if (const auto option = injected_option(candidate.source, sibling->built.native_binary())) {
            shared.detail =
                fmt::format("the driver added {}, which the binary was built without", *option);
            sibling.reset();
        }
    }

    for (Decision* decision : decisions) {
        Trial trial = shared;
        if (sibling) measure(*sibling, decision->kernel, trial, judge);
        decision->kernel.trials.push_back(std::move(trial));
        if (best_trial(decision->kernel) == &decision->kernel.trials.back()) {
            decision->sibling = sibling;
        }
    }
    return built;
}

std::vector<Decision> survey(ModuleState& module) {
    std::vector<Decision> decisions;
    for (const std::string& name : module.program()->kernel_names()) {
        try {
            decisions.push_back(module.open_decision(name, module.built->measure(name)));
        } catch (const DriverError& error) {
            // The compiler dropped it, or the application cannot create it either.
            if (error.code == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY) throw;
        }
    }
    return decisions;
}

}  // namespace zeshim
