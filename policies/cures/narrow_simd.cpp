// Fewer work-items in each hardware thread, and so more registers for each.
#include <fmt/core.h>

#include <algorithm>

#include "formats/spirv/edit.hpp"
#include "policies/choice/register_sizes.hpp"
#include "policies/cure.hpp"

namespace zeshim::cures {
namespace {

enum Narrowing : std::uint8_t { never, always, where_safe };
constexpr std::array<std::string_view, 3> narrowings{"false", "true", "safe"};

constexpr std::array narrowing_keys{
    config::Option{.key = "large_grf.narrow_simd",
                   .type = config::Type::choice,
                   .choices = narrowings,
                   .description = "Also try a narrower SIMD width; safe is where loops still spill "
                                  "and nothing suggests lockstep",
                   .default_value = where_safe}};

std::uint32_t narrowing_of(const Settings& settings) {
    return narrowing_keys[0].number_in(settings);
}

// Returns the device's next width below this one, or 0.
std::uint32_t width_below(const DeviceInfo& device, std::uint32_t simd) {
    const auto own = std::ranges::lower_bound(device.simd_widths, simd);
    return own == device.simd_widths.begin() ? 0 : *(own - 1);
}

class NarrowSimd final : public Cure {
public:
    constexpr NarrowSimd()
        : Cure({.name = "simd",
                .full_name = "narrow_simd",
                .title = "narrow SIMD",
                .switch_key = narrowing_keys[0].key,
                .keys = narrowing_keys,
                .rank = 20,
                .turn = 20,
                .sets = Sets::width}) {}

    bool is_enabled(const Settings& settings) const override {
        return settings.large_grf.enabled && narrowing_of(settings) != never;
    }

    // On public kernels, further registers have never ended a spill of more than twice their size.
    void predict(const KernelCase& kernel, Recipe& first) const override {
        if (kernel.spill() <= 2 * added_register_bytes(kernel, first.registers())) return;
        for (const Recipe& narrowed : propose(kernel, first)) first = narrowed;
    }

    std::vector<Recipe> propose(const KernelCase& kernel, const Recipe& base) const override {
        const Study& study = kernel.study;
        const std::uint32_t simd = width_below(*kernel.device, kernel.before.simd.value_or(0));
        const bool is_safe = !study.lockstep_sign && (kernel.best().loop_spill_accesses > 0U ||
                                                      kernel.minds_private_memory(kernel.best()));
        if (simd == 0 || study.register_pin || study.simd_dependence ||
            (narrowing_of(kernel.settings) == where_safe && !is_safe) ||
            !may_take_launches(kernel, std::max(base.registers(), kernel.registers()), simd)) {
            return {};
        }
        return {base.with({this, simd})};
    }

    std::variant<Step, Reason> step_for(const KernelCase& kernel,
                                        std::uint32_t amount) const override {
        if (std::ranges::count(kernel.device->simd_widths, amount) == 0) {
            return Reason{ReasonCode::size_unsupported,
                          fmt::format("the device has no SIMD{}", amount)};
        }
        if (kernel.study.simd_dependence && amount != kernel.before.simd) {
            return Reason{ReasonCode::pinned,
                          "its SIMD width stays, as it " + *kernel.study.simd_dependence};
        }
        return Step{this, amount};
    }

    void apply(const Step& step, const Program& /*program*/, Candidate& candidate) const override {
        for (ModuleInput& input : candidate.source.inputs) {
            const spirv::Module module(input.code);
            if (module.find_kernel(candidate.kernel))
                input.code = spirv::require_simd(module, candidate.kernel, step.amount);
        }
    }

    std::optional<std::string> remark(const KernelCase& kernel) const override {
        std::optional<std::string> cause = kernel.study.simd_dependence;
        if (!cause && narrowing_of(kernel.settings) != always) cause = kernel.study.lockstep_sign;
        if (!cause) return std::nullopt;
        return "its SIMD width stays, as it " + *cause;
    }

    std::variant<Step, std::string> self_test(const Figures& own,
                                              const DeviceInfo& device) const override {
        const std::uint32_t simd = width_below(device, own.simd.value_or(0));
        if (simd == 0) return "the compiler has already chosen the narrowest width";
        return Step{this, simd};
    }
};

}  // namespace

const Cure& narrow_simd() {
    static constexpr NarrowSimd cure;
    return cure;
}

}  // namespace zeshim::cures
