#include "engine/sibling_search.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include "base/clock.hpp"
#include "base/thread.hpp"
#include "engine/code_figures.hpp"
#include "policies/choice/contenders.hpp"
#include "policies/choice/judgement.hpp"
#include "policies/choice/proposals.hpp"
#include "policies/choice/suggestions.hpp"

namespace zeshim::engine {
namespace {

double time_left_ms(const Progress& progress) {
    return progress.decision.kernel.settings.rebuild.timeout_seconds * 1e3 - progress.spent_ms;
}

void charge(std::span<Progress* const> sharers, double start) {
    const double elapsed = milliseconds_since(start);
    for (Progress* progress : sharers) {
        progress->spent_ms += elapsed;
        progress->decision.cost_ms += elapsed / static_cast<double>(sharers.size());
    }
}

void finish(Module& module, Progress& progress) {
    const KernelCase& kernel = progress.decision.kernel;
    if (module.device.register_sizes.empty() && !kernel.trials.empty() &&
        kernel.trials.front().reason.code == ReasonCode::registers_unchanged) {
        module.toolchain().ignores_register_sizes = true;
    }
    progress.lease.reset();
    progress.is_finished = true;
}

void look_for_arrays(Module& module, KernelCase& kernel) {
    const bool may_race = is_measured(kernel) && kernel.settings.private_to_slm.enabled;
    if (kernel.obstacle || kernel.arrays || (!kernel.still_spills() && !may_race)) return;
    if (const auto program = module.program()) kernel.arrays = movable_arrays(*program, kernel);
}

// Learns what the SPIR-V and the machine code say about those that are new.
void begin(Module& module, std::span<Progress* const> batch) {
    std::vector<Decision*> fresh;
    for (Progress* progress : batch) {
        if (std::exchange(progress->has_begun, true)) continue;
        Decision& decision = *fresh.emplace_back(&progress->decision);
        KernelCase& kernel = decision.kernel;
        if (!decision.wants_trials()) {
            if (kernel.settings.pressure.enabled && !needs_attention(kernel))
                module.study(decision);
            continue;
        }
        module.study(decision);
        if (!kernel.obstacle) kernel.obstacle = module.why_no_sibling(kernel);
    }
    read_originals(module, fresh);
}

// Leaves it finished, with a lease, or waiting for another process.
void look_up_or_lease(Module& module, BuildCache& cache, Progress& progress) {
    Decision& decision = progress.decision;
    if (!decision.wants_trials()) return finish(module, progress);
    if (progress.lease) return;
    const auto is_cached = [&] {
        return progress.cached == Cached::trusted && cache.load(decision);
    };
    if (recipes_to_build(decision.kernel).empty()) {
        look_for_arrays(module, decision.kernel);
        return finish(module, progress);
    }
    if (is_cached()) return finish(module, progress);
    progress.lease = cache.try_lease(decision.kernel, progress.spent_ms);
    // Its last holder may have just finished.
    if (progress.lease && progress.lease->held() && is_cached()) finish(module, progress);
}

std::vector<Progress*> next_group(std::span<Progress* const> batch) {
    std::vector<Progress*> group;
    Recipe shared;
    for (Progress* progress : batch) {
        if (!progress->lease) continue;
        const Recipe recipe = recipes_to_build(progress->decision.kernel).front();
        const bool can_share = !progress->builds_alone && recipe.can_be_shared();
        if (group.empty() && !can_share) return {progress};
        if (group.empty()) shared = recipe;
        if (can_share && recipe == shared) group.push_back(progress);
    }
    return group;
}

// Applications create kernels one by one, and each would build the whole program again.
Attempt build_whole_once(const BuildSite& site, const Decision& first, const Recipe& recipe,
                         Candidate candidate, double deadline_ms) {
    const auto whole = site.module.whole_build(source_hash(candidate.source));
    const std::lock_guard guard(whole->building);
    if (!whole->attempt) {
        candidate.kernels = site.module.program()->kernel_names();
        whole->attempt = std::make_shared<const Attempt>(
            build_candidate(site, first, recipe, std::move(candidate), deadline_ms));
    }
    return *whole->attempt;
}

Attempt try_recipe(const BuildSite& site, std::span<Progress* const> group, const Recipe& recipe,
                   double deadline_ms) {
    std::vector<std::string> names;
    for (const Progress* progress : group) names.push_back(progress->decision.kernel.name);
    Candidate candidate;
    try {
        candidate =
            make_sibling(*site.module.program(), names, site.module.sharing().borrowed, recipe);
    } catch (const StepError& error) {
        return {.recipe = recipe,
                .failure = Failure{{ReasonCode::not_possible, error.what()}},
                .futile_step = recipe.steps.at(error.index)};
    }
    const auto build = candidate.is_whole ? build_whole_once : build_candidate;
    Attempt attempt =
        build(site, group.front()->decision, recipe, std::move(candidate), deadline_ms);
    std::vector<const KernelCase*> cases;
    for (const Progress* progress : group) cases.push_back(&progress->decision.kernel);
    read_candidate(site.module, attempt, cases, deadline_ms);
    return attempt;
}

std::vector<Attempt> try_at_once(const BuildSite& site, std::span<Progress* const> group,
                                 const std::vector<Recipe>& recipes, double deadline_ms) {
    std::vector<Attempt> attempts(recipes.size());
    const auto try_one = [&](std::size_t i) {
        attempts[i] = try_recipe(site, group, recipes[i], deadline_ms);
    };
    std::list<Thread> others;
    for (std::size_t i = 1; i < recipes.size(); ++i) {
        others.emplace_back("zeshim-search", [&, i] { try_one(i); });
    }
    try_one(0);
    for (Thread& other : others) other.join();
    return attempts;
}

// Only in the order that one at a time would have taken, so that free cores change no decision.
void record_in_order(Decision& decision, const std::vector<Attempt>& attempts) {
    for (;;) {
        const std::vector<Recipe> untried = recipes_to_build(decision.kernel);
        if (untried.empty()) return;
        const auto next = std::ranges::find(attempts, untried.front(), &Attempt::recipe);
        if (next == attempts.end()) return;
        record_trial(decision, *next, judge);
    }
}

void finish_if_over(Module& module, BuildCache& cache, Progress& progress) {
    Decision& decision = progress.decision;
    const bool is_complete = recipes_to_build(decision.kernel).empty();
    if (time_left_ms(progress) <= 0) {
        // A rank that was given up on may have finished after all.
        if (progress.cached == Cached::trusted && cache.load(decision))
            return finish(module, progress);
        if (!is_complete) {
            add_built_trial(
                decision.kernel,
                {.recipe = recipes_to_build(decision.kernel).front(),
                 .reason = {ReasonCode::timed_out, "rebuild.timeout_seconds left it no time"}});
        }
    } else if (!is_complete) {
        return;
    }
    look_for_arrays(module, decision.kernel);
    cache.store(decision);
    finish(module, progress);
}

}  // namespace

std::vector<Progress*> begin_round(Module& module, std::span<Progress* const> batch,
                                   const std::function<void()>& pause) {
    BuildCache cache(module);
    for (;;) {
        const double start = milliseconds();
        begin(module, batch);
        for (Progress* progress : batch) look_up_or_lease(module, cache, *progress);
        const bool all_wait = std::ranges::none_of(
            batch, [](const Progress* each) { return each->is_finished || each->lease; });
        if (all_wait) pause();
        charge(batch, start);
        if (!all_wait) return next_group(batch);
    }
}

void run_round(const BuildSite& site, std::span<Progress* const> group, std::size_t width) {
    const double start = milliseconds();
    const KernelCase& first = group.front()->decision.kernel;
    const bool is_shared = group.size() > 1;
    // Each kernel of a program that is linked from several inputs would get the same build alone.
    const bool can_part = is_shared && site.module.source().inputs.size() == 1;
    std::vector<Recipe> recipes = recipes_to_build(first);
    recipes.resize(is_shared || first.trials.empty() ? 1 : std::min(width, recipes.size()));

    double time_ms = time_left_ms(*group.front());
    for (const Progress* progress : group) time_ms = std::min(time_ms, time_left_ms(*progress));
    // If one kernel hangs a shared build, the others need time for their own.
    const std::vector<Attempt> attempts =
        try_at_once(site, group, recipes, start + (can_part ? time_ms / 2 : time_ms));

    charge(group, start);
    BuildCache cache(site.module);
    for (Progress* progress : group) {
        if (can_part && attempts.front().failure) {
            progress->builds_alone = true;
        } else {
            record_in_order(progress->decision, attempts);
        }
        finish_if_over(site.module, cache, *progress);
    }
}

}  // namespace zeshim::engine
