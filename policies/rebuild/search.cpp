#include "policies/rebuild/search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policies/rebuild/proposals.hpp"

namespace zeshim {
namespace {

std::uint32_t spill_of(const Trial& trial) { return trial.figures.spill_bytes.value_or(0); }

bool was_tried(const KernelCase& kernel, const Recipe& recipe) {
    return std::ranges::any_of(kernel.trials, [&](const Trial& t) { return t.recipe == recipe; });
}

// Whether an earlier trial shows that this recipe cannot work either.
bool is_futile(const KernelCase& kernel, const Recipe& recipe) {
    return std::ranges::any_of(kernel.trials, [&](const Trial& trial) {
        if (trial.outcome == Outcome::registers_unchanged) {
            return trial.recipe.registers == recipe.registers;
        }
        return trial.outcome == Outcome::not_possible && trial.recipe.moves_arrays() &&
               recipe.moves_arrays();
    });
}

std::string spill_change(const KernelCase& kernel, const Trial& trial) {
    return fmt::format("{} spills {} bytes, the original {}", trial.recipe.label(), spill_of(trial),
                       kernel.spill());
}

Reason why_healthy(const KernelCase& kernel) {
    if (kernel.spill() == 0) return {"no_spill", "it does not spill"};
    return {"below_threshold",
            fmt::format("it spills {} bytes, and large_grf.spill_threshold is {}", kernel.spill(),
                        kernel.settings.large_grf.spill_threshold)};
}

// Moved arrays have a slot for only so many work-items, whatever the driver would take.
Figures usable_figures(const Trial& trial) {
    Figures figures = trial.figures;
    if (trial.recipe.moves_arrays() && figures.max_group_items) {
        figures.max_group_items = std::min(*figures.max_group_items, trial.recipe.slm_group_items);
    }
    return figures;
}

Reason why_skipped(const KernelCase& kernel) {
    Reason sizes = why_no_register_size(kernel);
    const bool all_off = sizes.code == "disabled" && !kernel.settings.private_to_slm.enabled;
    if (all_off) return sizes;
    if (kernel.obstacle) return *kernel.obstacle;
    return why_no_private_to_slm(kernel).value_or(sizes);
}

}  // namespace

std::string Recipe::label() const {
    std::string parts;
    if (registers != 0) parts += fmt::format("+grf{}", registers);
    if (simd != 0) parts += fmt::format("+simd{}", simd);
    if (moves_arrays()) parts += "+slm";
    return parts.empty() ? "original" : parts.substr(1);
}

std::string_view outcome_name(Outcome outcome) {
    switch (outcome) {
        case Outcome::usable:
            return "beaten";
        case Outcome::no_gain:
            return "no_gain";
        case Outcome::simd_changed:
            return "simd_changed";
        case Outcome::registers_unchanged:
            return "registers_unchanged";
        case Outcome::group_too_small:
            return "group_too_small";
        case Outcome::build_failed:
            return "build_failed";
        case Outcome::not_possible:
            break;
    }
    return "not_possible";
}

bool needs_attention(const KernelCase& kernel) {
    return kernel.spills() || demanded_registers(kernel);
}

std::optional<Recipe> next_recipe(const KernelCase& kernel) {
    if (kernel.obstacle) return std::nullopt;
    const Trial* best = best_trial(kernel);
    if (best && spill_of(*best) <= kernel.settings.large_grf.spill_threshold) return std::nullopt;

    // With more registers the compiler may go wider. Holding it to the old width is no narrowing.
    if (!kernel.trials.empty()) {
        Recipe held = kernel.trials.back().recipe;
        if (kernel.trials.back().outcome == Outcome::simd_changed && held.simd == 0) {
            held.simd = kernel.before.simd.value_or(0);
            if (!was_tried(kernel, held)) return held;
        }
    }

    std::vector<Recipe> recipes;
    propose_register_sizes(kernel, recipes);
    if (kernel.spills() || best) {
        propose_narrow_simd(kernel, recipes);
        propose_private_to_slm(kernel, recipes);
    }
    for (const Recipe& recipe : recipes) {
        if (!was_tried(kernel, recipe) && !is_futile(kernel, recipe)) return recipe;
    }
    return std::nullopt;
}

void judge(const KernelCase& kernel, Trial& trial) {
    const Figures& got = trial.figures;
    const auto conclude = [&](Outcome outcome, const std::string& why) {
        trial.outcome = outcome;
        trial.detail = trial.detail.empty() ? why : fmt::format("{}; {}", why, trial.detail);
    };
    const std::uint32_t wanted_registers = trial.recipe.registers;
    const std::uint32_t wanted_simd =
        trial.recipe.simd != 0 ? trial.recipe.simd : kernel.before.simd.value_or(0);
    const std::uint32_t needed_items = kernel.required_group_items.value_or(0);
    const bool demanded = demanded_registers(kernel) == wanted_registers;

    if (wanted_registers != 0 && wanted_registers != kernel.registers() && got.registers &&
        got.registers == kernel.before.registers) {
        conclude(Outcome::registers_unchanged,
                 fmt::format("asked for {} registers, the compiler kept {}", wanted_registers,
                             *got.registers));
    } else if (got.simd.value_or(0) != wanted_simd) {
        conclude(Outcome::simd_changed,
                 fmt::format("it became SIMD{}, not SIMD{}", got.simd.value_or(0), wanted_simd));
    } else if (got.max_group_items.value_or(0) < needed_items) {
        conclude(Outcome::group_too_small,
                 fmt::format("it takes groups of {}, and the kernel requires {}",
                             got.max_group_items.value_or(0), needed_items));
    } else {
        const bool gains = demanded || spill_of(trial) < kernel.spill();
        conclude(gains ? Outcome::usable : Outcome::no_gain, spill_change(kernel, trial));
    }
}

const Trial* best_trial(const KernelCase& kernel) {
    const Trial* best = nullptr;
    for (const Trial& trial : kernel.trials) {
        if (trial.outcome != Outcome::usable) continue;
        if (!best || spill_of(trial) < spill_of(*best)) best = &trial;
    }
    return best;
}

Hash case_hash(const KernelCase& kernel) {
    const Settings& settings = kernel.settings;
    Hash hash;
    hash.add(kernel.name);
    for (const std::uint32_t number : std::initializer_list<std::uint32_t>{
             kernel.spill(), kernel.registers(), kernel.before.simd.value_or(0),
             kernel.known_group_items(), settings.large_grf.enabled,
             settings.large_grf.spill_threshold, settings.large_grf.narrow_simd,
             settings.private_to_slm.enabled, settings.private_to_slm.budget_bytes,
             settings.registers.force}) {
        hash.add(number);
    }
    for (const std::uint32_t size : settings.registers.forbid) hash.add(size);
    return hash;
}

void describe_decision(const KernelCase& kernel, log::Kernel& record) {
    record.before = record.after = kernel.before;
    record.build = Recipe{}.label();
    record.required_group_items = kernel.required_group_items;

    Reason reason;
    if (const Trial* best = best_trial(kernel)) {
        record.decision = "rebuilt";
        record.build = best->recipe.label();
        record.after = usable_figures(*best);
        reason = {demanded_registers(kernel) ? "forced" : "spills_less", best->detail};
    } else if (!kernel.trials.empty()) {
        // A held width or a further policy failing says less than the first try does.
        const Trial& first = kernel.trials.front();
        record.decision = "kept";
        record.error_code = first.error_code;
        reason = {std::string(outcome_name(first.outcome)), first.detail};
    } else if (needs_attention(kernel)) {
        record.decision = "skipped";
        reason = why_skipped(kernel);
    } else {
        record.decision = "healthy";
        reason = why_healthy(kernel);
    }
    record.reason = std::move(reason.code);
    record.detail = std::move(reason.detail);

    if (kernel.trials.empty() || record.after.spill_bytes.value_or(0) == 0) return;
    const auto add = [&](const std::string& remark) {
        record.detail += (record.detail.empty() ? "" : "; ") + remark;
    };
    if (kernel.settings.large_grf.narrow_simd && kernel.simd_dependence) {
        add("its SIMD width stays, as it " + *kernel.simd_dependence);
    }
    if (const auto unmoved = why_no_private_to_slm(kernel)) add(unmoved->detail);
}

log::Candidate describe_trial(const KernelCase& kernel, const Trial& trial) {
    return {.name = kernel.name,
            .build = trial.recipe.label(),
            .outcome =
                std::string(&trial == best_trial(kernel) ? "chosen" : outcome_name(trial.outcome)),
            .detail = trial.detail,
            .error_code = trial.error_code,
            .cost_ms = trial.cost_ms,
            .figures = usable_figures(trial)};
}

}  // namespace zeshim
