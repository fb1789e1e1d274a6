// Fewer work-items in each hardware thread, and so more registers for each.
#include <fmt/core.h>

#include <algorithm>

#include "formats/spirv/edit.hpp"
#include "policies/choice/register_sizes.hpp"
#include "policies/cure.hpp"

namespace zeshim::cures {
namespace {

// Once it has narrowed, it goes on to the other cures at that width.
bool is_safe(const KernelCase& kernel) {
    const Figures& best = kernel.best();
    return !kernel.lockstep_sign &&
           (best.loop_spill_accesses > 0U || best.simd < kernel.before.simd);
}

class NarrowSimd final : public Cure {
public:
    constexpr NarrowSimd() : Cure({.name = width_cure, .rank = 20}) {}

    bool is_enabled(const Settings& settings) const override {
        return settings.large_grf.enabled && settings.large_grf.narrow_simd != Narrowing::off;
    }

    void propose(const KernelCase& kernel, std::vector<Recipe>& recipes) const override {
        if (!kernel.still_spills() || kernel.register_pin || kernel.simd_dependence ||
            !kernel.before.simd) {
            return;
        }
        if (kernel.settings.large_grf.narrow_simd == Narrowing::safe && !is_safe(kernel)) return;
        const std::vector<std::uint32_t>& widths = kernel.device->simd_widths;
        const auto own = std::ranges::lower_bound(widths, *kernel.before.simd);
        if (own == widths.begin()) return;
        const std::uint32_t simd = *(own - 1);

        if (!may_take_launches(kernel, kernel.registers(), simd)) return;
        std::vector<Recipe> fitting = recipes;
        std::erase_if(fitting, [&](const Recipe& recipe) {
            return !may_take_launches(kernel, std::max(recipe.registers(), kernel.registers()),
                                      simd);
        });
        for (const Recipe& base : bases_for_a_further_cure(kernel, fitting)) {
            recipes.push_back(base.with(name, simd));
        }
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
        key.add(is_enabled(settings)).add(static_cast<int>(settings.large_grf.narrow_simd));
    }

    std::optional<std::string> remark(const KernelCase& kernel) const override {
        const auto& cause = kernel.simd_dependence ? kernel.simd_dependence : kernel.lockstep_sign;
        if (!cause) return std::nullopt;
        return "its SIMD width stays, as it " + *cause;
    }
};

}  // namespace

const Cure& narrow_simd() {
    static constexpr NarrowSimd cure;
    return cure;
}

}  // namespace zeshim::cures
