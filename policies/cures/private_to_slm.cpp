// Private arrays in shared local memory. A step's amount is the work-items that get a slot there.
#include "formats/spirv/private_to_slm.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policies/choice/register_sizes.hpp"
#include "policies/cure.hpp"

namespace zeshim::cures {
namespace {

std::uint32_t budget_bytes(const KernelCase& kernel) {
    const std::uint32_t total = kernel.device->max_local_bytes;
    const std::uint32_t unused = total - std::min(total, kernel.before.local_bytes.value_or(0));
    const std::uint32_t configured = kernel.settings.private_to_slm.budget_bytes;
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
        : Cure({.name = "slm", .rank = 30, .builds_alone = true, .needs_group_size = true}) {}

    bool is_enabled(const Settings& settings) const override {
        return settings.private_to_slm.enabled;
    }

    void propose(const KernelCase& kernel, std::vector<Recipe>& recipes) const override {
        if (!kernel.still_spills() || why_unused(kernel)) return;
        std::vector<Recipe> bases = recipes;
        // Moving an array changes what spills, so the finalizer starts afresh.
        std::erase_if(bases, [](const Recipe& base) { return base != base.untuned(); });
        if (!demanded_registers(kernel)) bases.insert(bases.begin(), Recipe{});
        for (const Recipe& base : bases) {
            recipes.push_back(base.with(name, kernel.known_group_items(), budget_bytes(kernel)));
        }
    }

    void apply(const Step& step, const Program& /*program*/, Candidate& candidate) const override {
        if (candidate.is_whole) {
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

    std::string label(const Step& /*step*/) const override { return "slm"; }

    void add_to_key(const Settings& settings, Hash& key) const override {
        key.add(settings.private_to_slm.enabled).add(settings.private_to_slm.budget_bytes);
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
