#include "policies/rebuild/judgement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policies/rebuild/cure.hpp"
#include "policies/rebuild/register_sizes.hpp"

namespace zeshim {
namespace {

LaunchLimits limits_of(const KernelCase& kernel, const Trial& trial) {
    const Figures& built = trial.figures;
    LaunchLimits limits{.max_group_items = built.max_group_items.value_or(0)};
    if (built.local_bytes > kernel.before.local_bytes) {
        const std::uint64_t total = kernel.device->max_local_bytes;
        limits.local_argument_room = total - std::min(total, local_room_for(*built.local_bytes));
    }
    for (const Step& step : trial.recipe.steps) cure_of(step).limit(step, limits);
    limits.takes_every_group = limits.max_group_items >= kernel.before.max_group_items;
    // Until one is set, a kernel has its required group size, or else one of its SIMD width.
    limits.takes_default_group =
        kernel.required_group_items ||
        (built.simd == kernel.before.simd && built.simd <= limits.max_group_items);
    return limits;
}

std::optional<Reason> why_unfit(const KernelCase& kernel, Trial& trial) {
    for (const Step& step : trial.recipe.steps) {
        if (auto reason = cure_of(step).why_futile(step, kernel, trial.figures)) {
            trial.futile_step = step;
            return reason;
        }
    }
    const std::uint32_t simd = trial.figures.simd.value_or(0);
    const std::uint32_t wanted_simd =
        trial.recipe.simd() != 0 ? trial.recipe.simd() : kernel.before.simd.value_or(0);
    if (simd != wanted_simd) {
        return Reason{ReasonCode::simd_changed,
                      fmt::format("it became SIMD{}, not SIMD{}", simd, wanted_simd)};
    }
    if (trial.limits.max_group_items < kernel.required_group_items.value_or(0)) {
        return Reason{ReasonCode::group_too_small,
                      fmt::format("it takes groups of {}, and the kernel requires {}",
                                  trial.limits.max_group_items, *kernel.required_group_items)};
    }
    return why_too_much_memory(kernel, trial.handle_memory_bytes);
}

}  // namespace

void judge(const KernelCase& kernel, Trial& trial) {
    trial.limits = limits_of(kernel, trial);
    trial.outcome = Outcome::rejected;
    if (std::optional<Reason> unfit = why_unfit(kernel, trial)) {
        trial.reason = std::move(*unfit);
        return;
    }
    trial.reason = {ReasonCode::no_gain,
                    fmt::format("{} spills {} bytes, the original {}", trial.recipe.label(),
                                trial.spill(), kernel.spill())};
    const bool is_forced = demanded_registers(kernel) == trial.recipe.registers();
    if (!is_forced && trial.spill() >= kernel.spill()) return;
    trial.outcome = Outcome::beaten;
    trial.reason.code = is_forced ? ReasonCode::forced : ReasonCode::spills_less;
}

void add_trial(KernelCase& kernel, Trial trial) {
    kernel.trials.push_back(std::move(trial));
    Trial* best = nullptr;
    for (Trial& each : kernel.trials) {
        if (each.outcome == Outcome::rejected) continue;
        each.outcome = Outcome::beaten;
        if (!best || each.spill() < best->spill()) best = &each;
    }
    if (best) best->outcome = Outcome::chosen;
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
