#include <algorithm>

#include "policies/rebuild/proposals.hpp"

namespace zeshim {
namespace {

std::uint32_t budget_bytes(const KernelCase& kernel) {
    const std::uint32_t total = kernel.device->max_local_bytes;
    const std::uint32_t unused = total - std::min(total, kernel.before.local_bytes.value_or(0));
    const std::uint32_t configured = kernel.settings.private_to_slm.budget_bytes;
    return configured == 0 ? unused : std::min(configured, unused);
}

}  // namespace

void propose_private_to_slm(const KernelCase& kernel, std::vector<Recipe>& recipes) {
    if (!kernel.settings.private_to_slm.enabled || why_no_private_to_slm(kernel)) return;

    std::vector<Recipe> bases = recipes;
    if (!demanded_registers(kernel)) bases.insert(bases.begin(), Recipe{});
    for (Recipe recipe : bases) {
        recipe.slm_group_items = kernel.known_group_items();
        recipe.slm_budget_bytes = budget_bytes(kernel);
        recipes.push_back(recipe);
    }
}

std::optional<Reason> why_no_private_to_slm(const KernelCase& kernel) {
    if (!kernel.settings.private_to_slm.enabled || kernel.known_group_items() != 0) {
        return std::nullopt;
    }
    return Reason{"group_size_unknown",
                  "private_to_slm needs a required group size or max_group_size"};
}

}  // namespace zeshim
