// Private arrays in shared local memory. A step's amount is the work-items that get a slot there.
#include "formats/spirv/private_to_slm.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "policies/choice/register_sizes.hpp"
#include "policies/cure.hpp"

namespace zeshim::cures {
namespace {

constexpr std::array slm_keys{
    config::Option{.key = "private_to_slm.enabled",
                   .description = "Also try a kernel with its private arrays in local memory"},
    config::Option{
        .key = "private_to_slm.budget_bytes",
        .type = config::Type::number,
        .max = 16U << 20,
        .description =
            "The local memory that this may add to one group; 0 is all that the device has"}};

std::uint32_t budget_bytes(const KernelCase& kernel) {
    const std::uint32_t total = kernel.device->max_local_bytes;
    const std::uint32_t unused = total - std::min(total, kernel.before.local_bytes.value_or(0));
    const std::uint32_t configured = slm_keys[1].number_in(kernel.settings);
    return configured == 0 ? unused : std::min(configured, unused);
}

std::string describe(const spirv::SlmRewrite& rewrite) {
    std::string remarks;
    for (const spirv::PrivateArray& array : rewrite.arrays) {
        if (!remarks.empty()) remarks += ", ";
        remarks += fmt::format("{} {} ({} bytes)", array.moved ? "moved" : "left", array.name,
                               array.bytes_per_item);
        if (!array.moved) remarks += ": " + array.reason;
    }
    return remarks.empty() ? "it has no private array" : remarks;
}

class PrivateToSlm final : public Cure {
public:
    constexpr PrivateToSlm()
        : Cure({.name = "slm",
                .full_name = "private_to_slm",
                .title = "private arrays to local memory",
                .switch_key = slm_keys[0].key,
                .keys = slm_keys,
                .rank = 30,
                .turn = 50,
                .needs_group_size = true}) {}

    bool is_enabled(const Settings& settings) const override {
        return slm_keys[0].number_in(settings) != 0;
    }

    // Moving an array changes what spills, so it is tried alone first, and with the finalizer as it
    // is by default.
    std::vector<Recipe> propose(const KernelCase& kernel, const Recipe& base) const override {
        if (why_unused(kernel)) return {};
        const Step step = std::get<Step>(step_for(kernel, 0));
        std::vector<Recipe> recipes{Recipe{}.with(step), base.untuned().with(step)};
        if (demanded_registers(kernel)) recipes.erase(recipes.begin());
        return recipes;
    }

    std::variant<Step, Reason> step_for(const KernelCase& kernel,
                                        std::uint32_t /*amount*/) const override {
        if (std::optional<Reason> reason = why_unused(kernel)) return std::move(*reason);
        return Step{this, kernel.known_group_items(), budget_bytes(kernel)};
    }

    void apply(const Step& step, const Program& /*program*/, Candidate& candidate) const override {
        if (candidate.is_whole || candidate.source.inputs.size() != 1) {
            throw FormatError("arrays move only in a kernel that can be cut from its module");
        }
        Bytes& code = candidate.source.inputs.front().code;
        const spirv::Module module(code);
        spirv::SlmRewrite rewrite = spirv::move_private_arrays(module, module.kernels().front(),
                                                               {step.amount, step.budget});
        if (rewrite.code.empty()) throw FormatError(describe(rewrite));
        candidate.remarks = describe(rewrite);
        code = std::move(rewrite.code);
    }

    bool could_help(const KernelCase& kernel) const override {
        return kernel.study.array_bytes > 0;
    }

    void limit(const Step& step, LaunchLimits& limits) const override {
        limits.max_group_items = std::min(limits.max_group_items, step.amount);
    }

    std::optional<Reason> why_unused(const KernelCase& kernel) const override {
        if (kernel.known_group_items() != 0) return std::nullopt;
        return Reason{ReasonCode::group_size_unknown,
                      "private_to_slm waits for a launch to show the group size"};
    }

    std::optional<std::string> remark(const KernelCase& kernel) const override {
        const std::optional<Reason> reason = why_unused(kernel);
        return reason ? std::optional(reason->detail) : std::nullopt;
    }
};

}  // namespace

const Cure& private_to_slm() {
    static constexpr PrivateToSlm cure;
    return cure;
}

}  // namespace zeshim::cures
