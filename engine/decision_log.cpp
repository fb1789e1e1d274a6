#include "engine/decision_log.hpp"

#include <algorithm>
#include <utility>

#include "policies/choice/contenders.hpp"
#include "policies/choice/proposals.hpp"
#include "policies/choice/verdicts.hpp"
#include "policies/cure.hpp"

namespace zeshim::engine {
namespace {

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

// Of the builds that only an exploration has made, one may be offered. The others that were good
// have lost to that one, which the record of a kernel cannot say.
void add_explored(const Exploration& explored, const log::Kernel& record,
                  std::vector<log::Candidate>& tried) {
    for (const Trial& trial : explored.trials) {
        log::Candidate candidate = candidate_record(record, trial);
        if (trial.outcome == Outcome::chosen) {
            candidate.outcome = log::offered_outcome;
            std::erase_if(
                tried, [&](const log::Candidate& each) { return each.build == candidate.build; });
        } else if (trial.outcome == Outcome::beaten ||
                   std::ranges::count(tried, candidate.build, &log::Candidate::build) != 0) {
            continue;
        }
        tried.push_back(std::move(candidate));
    }
}

void describe_sizes(const KernelCase& kernel, log::Kernel& record) {
    std::vector<SizedRecipe> recipes = parse_sized_recipes(kernel.settings.rebuild.use);
    if (recipes.size() < 2) return;
    for (auto& [from_items, recipe] : recipes) {
        if (recipe.steps.empty() || trial_of_named(kernel, recipe)) continue;
        record.detail += fmt::format("; the original runs in place of {}: {}", recipe.label(),
                                     why_not_built(kernel, recipe));
        recipe = {};
    }
    record.builds_by_size = label_of(recipes);
}

void describe_build(const Decision& decision, log::Kernel& record) {
    const KernelCase& kernel = decision.kernel;
    if (decision.rescued_from) {
        record.method = "module";
        record.error_code = decision.rescued_from;
        record.before = {};
        record.after_binary = std::exchange(record.before_binary, std::nullopt);
    } else if (const Trial* chosen = kernel.chosen()) {
        record.method = "sibling";
        record.added_memory_bytes = chosen->handle_memory_bytes;
        record.after = logged_figures(*chosen);
        if (chosen->limits.needs_residency) {
            record.detail +=
                "; its groups may wait for each other, so a launch of more than this "
                "build holds at once runs the original";
        }
        record.races = is_measured(kernel) && kernel.enforced();
        record.after_binary = chosen->binary->hash.hex();
        describe_sizes(kernel, record);
    } else if (!kernel.trials.empty()) {
        record.error_code = kernel.trials.front().error_code;
    }
}

void describe_study(const Decision& decision, log::Kernel& record) {
    const Study& study = decision.kernel.study;
    record.simd_fixed = study.simd_dependence.has_value();
    record.simd_required = study.requires_simd;
    record.lockstep_sign = study.lockstep_sign;
    record.array_bytes = study.array_bytes;
    record.smallest_array_bytes = study.smallest_array_bytes;
}

std::vector<std::string> state_names(const KernelCase& kernel) {
    constexpr std::size_t most_listed = 8;
    std::set<std::string> names;
    for (const spirv::Variable& variable : kernel.study.variables) {
        if (variable.holds_state && names.size() < most_listed) names.insert(variable.symbol);
    }
    return {names.begin(), names.end()};
}

void add_remarks(const KernelCase& kernel, log::Kernel& record) {
    if (kernel.trials.empty() || record.after.spill().value_or(0) == 0) return;
    for (const Cure* cure : all_cures()) {
        const auto remark = cure->is_enabled(kernel.settings) ? cure->remark(kernel) : std::nullopt;
        if (remark) record.detail += "; " + *remark;
    }
}

log::Kernel record_of(const Module& module, const Decision& decision) {
    const KernelCase& kernel = decision.kernel;
    const DeviceInfo& device = module.device;
    Reason reason = decision.reason();
    log::Kernel record{
        .kernel_id = module.kernel_id(kernel.name),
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
        .cost_ms = static_cast<double>(static_cast<long>(decision.cost_ms * 1e3)) / 1e3,
        .spill_rounded = decision.spill_rounded,
        .required_group_items = kernel.required_group_items,

        .answers_queries = kernel.settings.rebuild.queries == Queries::rebuilt,
        .before = kernel.before,
        .after = kernel.before};
    if (module.binary_input) record.binary_hash = module.binary_input->short_hex();
    if (decision.language != Language::unknown) record.language = enum_name(decision.language);
    record.place = decision.place;

    if (kernel.launch_group_items != 0) record.for_group_items = kernel.launch_group_items;
    record.shared_variables = state_names(kernel);
    if (decision.basis) record.cache = "hit";
    if (decision.has_missed) record.cache = "miss";
    if (decision.has_missed && decision.miss) {
        record.miss = enum_name(decision.miss->cause);
        record.miss_detail = decision.miss->detail;
    }
    record.shared_cache = decision.shared_cache;
    if (decision.has_compiled) record.built_by = "worker";
    if (decision.original_binary) record.before_binary = decision.original_binary->hex();
    if (decision.is_studied) describe_study(decision, record);
    if (decision.exploration) {
        record.offered_keys = decision.exploration->keys;
    } else if (!decision.rescued_from &&
               (decision.is_studied || reason.code == ReasonCode::private_memory)) {
        record.untried = untried_keys(kernel);
    }
    describe_build(decision, record);
    add_remarks(kernel, record);
    return record;
}

}  // namespace

Figures logged_figures(const Trial& trial) {
    Figures figures = trial.figures;
    if (figures.max_group_items) figures.max_group_items = trial.limits.max_group_items;
    return figures;
}

void log_decision(const Module& module, const Decision& decision, Repeat repeat,
                  std::span<const log::Race> races) {
    log::Kernel record = record_of(module, decision);
    std::vector<log::Candidate> tried;
    for (const Trial& trial : decision.kernel.trials)
        tried.push_back(candidate_record(record, trial));
    if (decision.exploration) add_explored(*decision.exploration, record, tried);
    crown_winners(races, record, tried);
    module.host.log_kernel(record, tried, repeat);
}

bool log_pending(const Module& module, const Decision& decision) {
    return module.host.log_pending({record_of(module, decision)});
}

}  // namespace zeshim::engine
