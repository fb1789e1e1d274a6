#include "engine/decision_log.hpp"

#include <algorithm>
#include <utility>

#include "policies/choice/contenders.hpp"
#include "policies/choice/suggestions.hpp"
#include "policies/cure.hpp"

namespace zeshim::engine {
namespace {

// To the microsecond, which keeps the log short.
double logged_ms(double ms) { return static_cast<double>(static_cast<long>(ms * 1e3)) / 1e3; }

log::Candidate candidate_record(const log::Kernel& kernel, const Trial& trial) {
    return {.kernel_id = kernel.kernel_id,
            .name = kernel.name,
            .build = trial.recipe.label(),
            .outcome = trial.outcome == Outcome::rejected ? enum_name(trial.reason.code)
                                                          : enum_name(trial.outcome),
            .detail = trial.reason.detail,
            .error_code = trial.error_code,
            .cost_ms = static_cast<double>(trial.cost_us) / 1e3,
            .figures = logged_figures(trial)};
}

void describe_build(const Decision& decision, log::Kernel& record) {
    const KernelCase& kernel = decision.kernel;
    if (decision.rescued_from) {
        record.method = enum_name(Method::module);
        record.error_code = decision.rescued_from;
        record.before = {};
        record.after_binary = std::exchange(record.before_binary, std::nullopt);
    } else if (const Trial* chosen = kernel.chosen()) {
        record.method = enum_name(decision.method);
        record.added_memory_bytes = chosen->handle_memory_bytes;
        record.after = logged_figures(*chosen);
        if (chosen->limits.needs_residency) {
            record.detail +=
                "; its groups may wait for each other, so a launch of more than this "
                "build holds at once runs the original";
        }
        record.races = decision.method == Method::sibling && is_measured(kernel);
        if (chosen->binary) record.after_binary = chosen->binary->hex();
    } else if (!kernel.trials.empty()) {
        record.error_code = kernel.trials.front().error_code;
    }
}

void describe_study(const Decision& decision, log::Kernel& record) {
    const KernelCase& kernel = decision.kernel;
    record.simd_fixed = kernel.simd_dependence.has_value();
    record.simd_required = kernel.requires_simd;
    record.lockstep_sign = kernel.lockstep_sign;
    if (decision.method == Method::sibling && !decision.rescued_from)
        record.untried = untried_keys(kernel);
    if (!kernel.arrays) return;
    record.array_bytes = kernel.arrays->bytes;
    record.smallest_array_bytes = kernel.arrays->smallest_bytes;
}

std::vector<std::string> state_names(const KernelCase& kernel) {
    constexpr std::size_t most_listed = 8;
    std::vector<std::string> names;
    for (const spirv::Variable& variable : kernel.variables) {
        if (variable.holds_state && names.size() < most_listed &&
            std::ranges::count(names, variable.symbol) == 0) {
            names.push_back(variable.symbol);
        }
    }
    return names;
}

void add_remarks(const KernelCase& kernel, log::Kernel& record) {
    if (kernel.trials.empty() || record.after.spill_bytes.value_or(0) == 0) return;
    for (const Cure* cure : all_cures()) {
        const auto remark = cure->is_enabled(kernel.settings) ? cure->remark(kernel) : std::nullopt;
        if (remark) record.detail += "; " + *remark;
    }
}

}  // namespace

Figures logged_figures(const Trial& trial) {
    Figures figures = trial.figures;
    if (figures.max_group_items) figures.max_group_items = trial.limits.max_group_items;
    return figures;
}

void log_decision(const Module& module, const Decision& decision) {
    const KernelCase& kernel = decision.kernel;
    const DeviceInfo& device = module.device;
    Reason reason = decision.reason();
    log::Kernel record{.kernel_id = module.kernel_id(kernel.name),
                       .name = kernel.name,
                       .module_hash = module.hash,
                       .device = device.family,
                       .device_name = device.name,
                       .device_id = device.pci_id,
                       .driver_version = device.driver_version,
                       .decision = enum_name(decision.verdict()),
                       .reason = enum_name(reason.code),
                       .detail = std::move(reason.detail),
                       .rules = decision.rules,
                       .applied = decision.applied(),
                       .build = decision.recipe().label(),
                       .cost_ms = logged_ms(decision.cost_ms),
                       .spill_rounded = decision.spill_rounded,
                       .required_group_items = kernel.required_group_items,
                       .before = kernel.before,
                       .after = kernel.before};
    if (module.binary_input) record.binary_hash = module.binary_input->short_hex();
    if (kernel.launch_group_items != 0) record.for_group_items = kernel.launch_group_items;
    record.shared_variables = state_names(kernel);
    if (decision.cache) record.cache = enum_name(*decision.cache);
    if (decision.built_by) record.built_by = enum_name(*decision.built_by);
    if (decision.original_hash) record.before_binary = decision.original_hash->hex();
    if (decision.studied) describe_study(decision, record);
    describe_build(decision, record);
    add_remarks(kernel, record);

    std::vector<log::Candidate> tried;
    for (const std::vector<Trial>* trials : {&kernel.trials, &kernel.race_trials}) {
        for (const Trial& trial : *trials) tried.push_back(candidate_record(record, trial));
    }
    module.host.log_kernel(record, tried);
}

}  // namespace zeshim::engine
