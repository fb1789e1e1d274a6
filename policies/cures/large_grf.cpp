// More registers for each hardware thread, and so fewer threads.
#include <fmt/core.h>

#include "policies/choice/register_sizes.hpp"
#include "policies/cure.hpp"

namespace zeshim::cures {
namespace {

class LargeGrf final : public Cure {
public:
    constexpr LargeGrf() : Cure({.name = register_cure, .rank = 10}) {}

    bool is_enabled(const Settings& settings) const override {
        return settings.large_grf.enabled || settings.registers.force != 0 ||
               !settings.registers.forbid.empty();
    }

    void propose(const KernelCase& kernel, std::vector<Recipe>& recipes) const override {
        for (const std::uint32_t size : sizes_to_try(kernel)) {
            recipes.push_back(register_recipe(size));
        }
    }

    void apply(const Step& step, const Program& program, Candidate& candidate) const override {
        set_registers(program, step.amount, candidate.source);
    }

    std::string label(const Step& step) const override { return fmt::format("grf{}", step.amount); }

    void add_to_key(const Settings& settings, Hash& key) const override {
        key.add(settings.large_grf.enabled).add(settings.registers.force);
        for (const std::uint32_t size : settings.registers.forbid) key.add(size);
    }

    std::optional<Reason> why_futile(const Step& step, const KernelCase& kernel,
                                     const Figures& built) const override {
        if (step.amount == kernel.registers() || !built.registers ||
            built.registers != kernel.before.registers) {
            return std::nullopt;
        }
        return Reason{ReasonCode::registers_unchanged,
                      fmt::format("asked for {} registers, the compiler kept {}", step.amount,
                                  *built.registers)};
    }

    std::optional<Reason> why_unused(const KernelCase& kernel) const override {
        return why_no_register_size(kernel);
    }

    std::optional<std::string> remark(const KernelCase& kernel) const override {
        if (!sizes_to_try(kernel).empty()) return std::nullopt;
        return "its registers stay, as " + why_no_register_size(kernel).detail;
    }
};

}  // namespace

const Cure& large_grf() {
    static constexpr LargeGrf cure;
    return cure;
}

}  // namespace zeshim::cures
