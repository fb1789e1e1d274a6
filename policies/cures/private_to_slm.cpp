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
    config::Option{
        .key = "private_to_slm.enabled",
        .description = "Also try a spilling kernel with its private arrays in local memory"},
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

// Arrays move one by one, each whole, and the largest that fit go first.
void advise_on_moving(const Finding& kernel, Advice& advice) {
    const log::Kernel& record = kernel.record;
    const std::uint64_t total = kernel.device.max_local_bytes;
    const std::uint64_t used =
        kernel.launched.local_bytes.value_or(0) + kernel.local_argument_bytes;
    const std::uint64_t free_bytes = total - std::min(used, total);
    const std::uint64_t smallest = std::max(record.smallest_array_bytes.value_or(0), 1U);
    const std::string start =
        fmt::format("Its private arrays ({} bytes a work-item)", figure_text(record.array_bytes));
    const std::optional<std::uint32_t> items = kernel.group_items;
    if (smallest * items.value_or(1) > free_bytes) {
        return advice.say(
            fmt::format("{} do not fit in the {} free bytes of local memory; the smallest "
                        "would with groups of up to {}.",
                        start, with_commas(free_bytes), with_commas(free_bytes / smallest)));
    }
    advice.set(slm_keys[0].key, "true");
    if (!items) {
        return advice.say(fmt::format(
            "{} can move to local memory with groups of up to {}; no group size was seen.", start,
            with_commas(free_bytes / smallest)));
    }
    const std::uint64_t group_bytes = std::uint64_t{record.array_bytes.value_or(0)} * *items;
    Figures moved = kernel.launched;
    moved.local_bytes = moved.local_bytes.value_or(0) + std::min(group_bytes, free_bytes);
    const auto occupancy = kernel.occupancy_of(moved);
    const bool is_low = occupancy && occupancy->share < Settings{}.rebuild.min_occupancy;
    advice.say(fmt::format("{} fit in local memory {}with groups of {}, {} {} occupancy.", start,
                           group_bytes > free_bytes ? "in part " : "", with_commas(*items),
                           is_low ? "but at only" : "at", occupancy_text(occupancy)));
    if (is_low) advice.set("rebuild.min_occupancy", "0");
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

    void advise(const Finding& kernel, Advice& advice) const override {
        if (kernel.launched_recipe.find(*this)) {
            advice.say(fmt::format(
                "Its arrays are already in local memory; the original's occupancy is {}.",
                occupancy_text(kernel.occupancy_of(kernel.record.before))));
        } else if (std::string tried = kernel.trial_text({this}); !tried.empty()) {
            advice.say(std::move(tried));
        } else if (kernel.record.array_bytes == 0U) {
            advice.say("It has no private array that could move to local memory.");
        } else if (kernel.is_untried(switch_key)) {
            advise_on_moving(kernel, advice);
        }
    }
};

}  // namespace

const Cure& private_to_slm() {
    static constexpr PrivateToSlm cure;
    return cure;
}

}  // namespace zeshim::cures
