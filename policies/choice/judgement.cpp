#include "policies/choice/judgement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policies/choice/cost.hpp"
#include "policies/choice/occupancy.hpp"
#include "policies/choice/register_sizes.hpp"
#include "policies/cure.hpp"

namespace zeshim {
namespace {

LaunchLimits limits_of(const KernelCase& kernel, const Trial& trial) {
    const Figures& built = trial.figures;
    LaunchLimits limits{.max_group_items = built.max_group_items.value_or(0)};
    if (built.local_bytes > kernel.before.local_bytes) {
        const std::uint64_t total = kernel.device->max_local_bytes;
        limits.local_argument_room = total - std::min(total, local_room_for(*built.local_bytes));
    }
    for (const Step& step : trial.recipe.steps) step.cure->limit(step, limits);
    limits.takes_every_group = limits.max_group_items >= kernel.before.max_group_items;
    // Until one is set, a kernel has its required group size, or else one of its SIMD width.
    limits.takes_default_group =
        kernel.required_group_items ||
        (built.simd == kernel.before.simd && built.simd <= limits.max_group_items);
    const Figures& before = kernel.before;
    limits.needs_residency = kernel.study.groups_may_wait &&
                             (built.registers != before.registers || built.simd != before.simd ||
                              built.local_bytes != before.local_bytes);
    return limits;
}

bool is_forced(const KernelCase& kernel, const Trial& trial) {
    return !kernel.settings.rebuild.use.empty() ||
           demanded_registers(kernel) == trial.recipe.registers();
}

// The build's occupancy, if that is too low. What a rule demands is not held to the floor,
// unless it is only a size and local memory is to blame.
std::optional<double> too_low_occupancy(const KernelCase& kernel, const Trial& trial,
                                        std::uint64_t group_items, std::uint64_t local_arguments) {
    const auto was = occupancy(*kernel.device, kernel.before, group_items, local_arguments);
    const auto is = occupancy(*kernel.device, trial.figures, group_items, local_arguments);
    if (!was || !is || !kernel.settings.rebuild.use.empty() ||
        is->share >= std::min(was->share, kernel.settings.rebuild.min_occupancy) ||
        (is_forced(kernel, trial) && is->limit != Occupancy::Limit::local_memory)) {
        return std::nullopt;
    }
    return is->share;
}

std::optional<Reason> why_unfit(const KernelCase& kernel, Trial& trial) {
    for (const Step& step : trial.recipe.steps) {
        if (auto reason = step.cure->why_futile(step, kernel, trial.figures)) {
            trial.futile_step = step;
            return reason;
        }
    }
    if (trial.figures.registers && !may_have(kernel, *trial.figures.registers)) {
        return Reason{ReasonCode::forbidden,
                      fmt::format("the compiler gave it {} registers, which a rule or the "
                                  "application has ruled out",
                                  *trial.figures.registers)};
    }
    const std::uint32_t simd = trial.figures.simd.value_or(0);
    const std::uint32_t wanted_simd =
        trial.recipe.simd() != 0 ? trial.recipe.simd() : kernel.before.simd.value_or(0);
    if (simd != wanted_simd) {
        return Reason{ReasonCode::simd_changed,
                      fmt::format("it became SIMD{}, not SIMD{}", simd, wanted_simd)};
    }
    if (trial.limits.max_group_items < kernel.least_group_items()) {
        return Reason{ReasonCode::group_too_small,
                      fmt::format("it takes groups of {}, and the kernel's have {}",
                                  trial.limits.max_group_items, kernel.least_group_items())};
    }
    const std::uint32_t items = std::min(kernel.known_group_items(), trial.limits.max_group_items);
    if (const auto share = too_low_occupancy(kernel, trial, items, 0)) {
        return Reason{ReasonCode::low_occupancy,
                      fmt::format("it lowers occupancy to {:.0f}%, and rebuild.min_occupancy is {}",
                                  *share * 100, kernel.settings.rebuild.min_occupancy)};
    }
    return why_too_much_memory(kernel, trial.handle_memory_bytes);
}

// Which is why a build is good, or why it is not.
ReasonCode reason_for_gain(const KernelCase& kernel, const Trial& trial) {
    if (is_forced(kernel, trial)) return ReasonCode::forced;
    if (!spills_less(kernel, trial.figures, kernel.before)) return ReasonCode::no_gain;
    return is_better(kernel, trial, {.figures = kernel.before}) ? ReasonCode::spills_less
                                                                : ReasonCode::small_gain;
}

}  // namespace

void judge(const KernelCase& kernel, Trial& trial) {
    trial.limits = limits_of(kernel, trial);
    trial.outcome = Outcome::rejected;
    if (std::optional<Reason> unfit = why_unfit(kernel, trial)) {
        trial.reason = std::move(*unfit);
        return;
    }
    trial.reason = {reason_for_gain(kernel, trial),
                    fmt::format("{} spills {}, the original {}", trial.recipe.label(),
                                describe_spill(trial.figures), describe_spill(kernel.before))};
    if (trial.reason.code == ReasonCode::small_gain) {
        trial.reason.detail += "; that is not worth what it gives up";
    } else if (trial.reason.code != ReasonCode::no_gain) {
        trial.outcome = Outcome::beaten;
    }
}

void add_trial(KernelCase& kernel, Trial trial) {
    kernel.trials.push_back(std::move(trial));
    Trial& latest = kernel.trials.back();
    if (latest.outcome == Outcome::rejected) return;
    const auto chosen = std::ranges::find(kernel.trials, Outcome::chosen, &Trial::outcome);
    if (chosen != kernel.trials.end()) {
        if (!is_better(kernel, latest, *chosen)) return;
        chosen->outcome = Outcome::beaten;
    }
    latest.outcome = Outcome::chosen;
}

bool takes(const KernelCase& kernel, const Trial& trial, const LaunchShape& launch) {
    return fits(trial.limits, launch) &&
           !too_low_occupancy(kernel, trial, launch.group_items.value_or(0),
                              launch.local_argument_bytes);
}

std::optional<Reason> why_too_much_memory(const KernelCase& kernel, std::uint64_t added_bytes) {
    const std::uint32_t percent = kernel.settings.rebuild.max_memory_percent;
    const std::optional<std::uint64_t>& total = kernel.device->memory_bytes;
    if (!total || added_bytes <= *total / 100 * percent) return std::nullopt;
    constexpr std::uint64_t mebibyte = 1 << 20;
    return Reason{ReasonCode::device_memory,
                  fmt::format("rebuilds would add {} MiB of private memory, and "
                              "rebuild.max_memory_percent allows {}% of the device's {} MiB",
                              (added_bytes + mebibyte - 1) / mebibyte, percent, *total / mebibyte)};
}

}  // namespace zeshim
