// Fewer work-items in each hardware thread, and so more registers for each.
#include <fmt/core.h>

#include <algorithm>

#include "formats/spirv/edit.hpp"
#include "policies/rebuild/cure.hpp"

namespace zeshim::cures {
namespace {

class NarrowSimd final : public Cure {
public:
    constexpr NarrowSimd() : Cure({.name = width_cure, .rank = 20}) {}

    bool is_enabled(const Settings& settings) const override {
        return settings.large_grf.enabled && settings.large_grf.narrow_simd;
    }

    void propose(const KernelCase& kernel, std::vector<Recipe>& recipes) const override {
        if (!kernel.still_spills() || kernel.register_pin || kernel.simd_dependence ||
            !kernel.before.simd) {
            return;
        }
        const std::vector<std::uint32_t>& widths = kernel.device->simd_widths;
        const auto own = std::ranges::lower_bound(widths, *kernel.before.simd);
        if (own == widths.begin()) return;

        Recipe recipe = recipes.empty() ? Recipe{} : recipes.back();
        // Left to itself, the compiler might give a narrower kernel fewer registers again.
        if (recipe.registers() == 0 && kernel.registers() > default_registers) {
            recipe = recipe.with(register_cure, kernel.registers());
        }
        recipes.push_back(recipe.with(name, *(own - 1)));
    }

    void apply(const Step& step, const Program& /*program*/, Candidate& candidate) const override {
        for (ModuleInput& input : candidate.source.inputs) {
            const spirv::Module module(input.code);
            std::vector<std::string> own = candidate.kernels;
            std::erase_if(own, [&](const std::string& each) { return !module.find_kernel(each); });
            if (!own.empty()) input.code = spirv::require_simd(module, own, step.amount);
        }
    }

    std::string label(const Step& step) const override {
        return fmt::format("simd{}", step.amount);
    }

    void add_to_key(const Settings& settings, Hash& key) const override {
        key.add(is_enabled(settings));
    }

    std::optional<std::string> remark(const KernelCase& kernel) const override {
        if (!kernel.simd_dependence) return std::nullopt;
        return "its SIMD width stays, as it " + *kernel.simd_dependence;
    }
};

}  // namespace

const Cure& narrow_simd() {
    static constexpr NarrowSimd cure;
    return cure;
}

}  // namespace zeshim::cures
