#include <algorithm>

#include "policies/rebuild/proposals.hpp"

namespace zeshim {

void propose_narrow_simd(const KernelCase& kernel, std::vector<Recipe>& recipes) {
    const auto& options = kernel.settings.large_grf;
    if (!options.enabled || !options.narrow_simd) return;
    if (kernel.register_pin || kernel.simd_dependence || !kernel.before.simd) return;

    const std::vector<std::uint32_t>& widths = kernel.device->simd_widths;
    const auto own = std::ranges::lower_bound(widths, *kernel.before.simd);
    if (own == widths.begin()) return;

    Recipe recipe = recipes.empty() ? Recipe{} : recipes.back();
    // Left to itself, the compiler might give a narrower kernel fewer registers again.
    if (recipe.registers == 0 && kernel.registers() > default_registers) {
        recipe.registers = kernel.registers();
    }
    recipe.simd = *(own - 1);
    recipes.push_back(recipe);
}

}  // namespace zeshim
