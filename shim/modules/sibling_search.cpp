#include "shim/modules/sibling_search.hpp"

#include <map>

#include "policies/rebuild/search.hpp"
#include "shim/modules/build_cache.hpp"
#include "shim/modules/trials.hpp"

namespace zeshim {
namespace {

// Every build has a fixed cost of several kernels' worth. Past this many, one build for all is
// cheaper, even if the application never creates some of them.
constexpr std::size_t max_kernels_built_singly = 4;

// The module's other kernels that are worth building along with this one. Asked once.
std::vector<Decision> companions(ModuleState& module, const std::string& name) {
    if (std::exchange(module.surveyed, true)) return {};
    const Program& program = *module.program();
    const bool built_whole = program.parts.size() > 1;
    if (!built_whole && program.kernel_names().size() <= max_kernels_built_singly) return {};

    std::vector<Decision> others = survey(module);
    std::erase_if(others, [&](Decision& other) {
        if (other.kernel.name == name || module.decisions.contains(other.kernel.name) ||
            !needs_attention(other.kernel)) {
            return true;
        }
        module.study(other);
        return !next_recipe(other.kernel);
    });
    if (!built_whole && others.size() < max_kernels_built_singly) others.clear();
    return others;
}

bool try_recipe(ModuleState& module, std::span<Decision* const> group, const Recipe& recipe) {
    std::vector<std::string> names;
    for (const Decision* decision : group) names.push_back(decision->kernel.name);
    try {
        return run_trial(module, group, recipe, make_sibling(*module.program(), names, recipe),
                         judge);
    } catch (const FormatError& error) {
        for (Decision* decision : group) {
            decision->kernel.trials.push_back(
                {.recipe = recipe, .outcome = Outcome::not_possible, .detail = error.what()});
        }
        return false;
    }
}

// In rounds, so that kernels with the same next recipe share a build. False if a shared build
// failed: any one kernel may be the cause, so that is no verdict on the others.
bool search(ModuleState& module, std::span<Decision* const> decisions) {
    for (;;) {
        std::map<Recipe, std::vector<Decision*>> round;
        for (Decision* decision : decisions) {
            if (auto recipe = next_recipe(decision->kernel)) round[*recipe].push_back(decision);
        }
        if (round.empty()) return true;
        for (const auto& [recipe, group] : round) {
            const std::size_t size = recipe.moves_arrays() ? 1 : group.size();
            for (std::size_t first = 0; first < group.size(); first += size) {
                const bool built =
                    try_recipe(module, std::span(group).subspan(first, size), recipe);
                if (!built && size > 1) return false;
            }
        }
    }
}

void learn_about_device(Device& device, const KernelCase& kernel) {
    if (device.info.register_sizes.empty() && !kernel.trials.empty() &&
        kernel.trials.front().outcome == Outcome::registers_unchanged) {
        device.ignores_sizes = true;
    }
}

Decision& keep(ModuleState& module, Decision decision) {
    learn_about_device(module.device, decision.kernel);
    if (!decision.enforced()) decision.sibling.reset();
    const std::string name = decision.kernel.name;
    return module.decisions.insert_or_assign(name, std::move(decision)).first->second;
}

}  // namespace

Decision& search_sibling(ModuleState& module, Decision wanted) {
    module.study(wanted);
    if (!next_recipe(wanted.kernel)) return keep(module, std::move(wanted));

    BuildCache cache(module);
    if (cache.load(wanted) || (cache.reserve() && cache.load(wanted))) {
        return keep(module, std::move(wanted));
    }

    std::vector<Decision> others = companions(module, wanted.kernel.name);
    std::vector<Decision*> all{&wanted};
    for (Decision& other : others) all.push_back(&other);
    if (!search(module, all)) {
        others.clear();
        all.resize(1);
        wanted.kernel.trials.clear();
        wanted.sibling.reset();
        search(module, all);
    }
    cache.store(all);
    for (Decision& other : others) keep(module, std::move(other));
    return keep(module, std::move(wanted));
}

}  // namespace zeshim
