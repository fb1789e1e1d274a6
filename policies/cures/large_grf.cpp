// More registers for each hardware thread, and so fewer threads.
#include <fmt/core.h>

#include "policies/choice/register_sizes.hpp"
#include "policies/cure.hpp"

namespace zeshim::cures {
namespace {

// Starts with the smallest size whose further registers would hold the spill, or else the largest.
// The sizes below that come last.
std::vector<std::uint32_t> likeliest_first(const KernelCase& kernel) {
    std::vector<std::uint32_t> sizes = sizes_to_try(kernel);
    if (sizes.empty()) return sizes;
    const auto enough = std::find_if(sizes.begin(), sizes.end() - 1, [&](std::uint32_t size) {
        return added_register_bytes(kernel, size) >= kernel.bytes_to_cure();
    });
    std::reverse(sizes.begin(), enough);
    std::rotate(sizes.begin(), enough, sizes.end());
    return sizes;
}

class LargeGrf final : public Cure {
public:
    constexpr LargeGrf()
        : Cure({.name = "grf",
                .full_name = "large_grf",
                .title = "large GRF",
                .switch_key = "large_grf.enabled",
                .rank = 10,
                .turn = 10,
                .sets = Sets::registers}) {}

    bool is_enabled(const Settings& settings) const override {
        return settings.large_grf.enabled || settings.registers.force != 0 ||
               !settings.registers.forbid.empty();
    }

    void predict(const KernelCase& kernel, Recipe& first) const override {
        const std::vector<std::uint32_t> sizes = likeliest_first(kernel);
        if (!sizes.empty()) first = first.with({this, sizes.front()});
    }

    std::vector<Recipe> propose(const KernelCase& kernel, const Recipe& base) const override {
        std::vector<Recipe> recipes;
        for (const std::uint32_t size : likeliest_first(kernel)) {
            if (size > base.registers() || demanded_registers(kernel))
                recipes.push_back(register_recipe(size));
        }
        return recipes;
    }

    std::variant<Step, Reason> step_for(const KernelCase& kernel,
                                        std::uint32_t amount) const override {
        if (auto reason = why_not_this_size(kernel, amount)) return std::move(*reason);
        return Step{this, amount};
    }

    void apply(const Step& step, const Program& program, Candidate& candidate) const override {
        set_registers(program, step.amount, candidate.source);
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

    std::variant<Step, std::string> self_test(const Figures& own,
                                              const DeviceInfo& /*device*/) const override {
        if (own.registers >= large_registers) return "the compiler has already chosen it";
        return Step{this, large_registers};
    }
};

}  // namespace

const Cure& large_grf() {
    static constexpr LargeGrf cure;
    return cure;
}

}  // namespace zeshim::cures
