#include "engine/search.hpp"

#include <fmt/format.h>

#include "base/futex.hpp"
#include "engine/builds.hpp"
#include "engine/decision_log.hpp"
#include "engine/exploration.hpp"
#include "policies/choice/contenders.hpp"
#include "policies/choice/judgement.hpp"
#include "policies/choice/proposals.hpp"

namespace zeshim::engine {
namespace {

Trial judged_trial(Builds& builds, const KernelCase& kernel, const Recipe& recipe) {
    Trial trial = builds.try_recipe(equivalent_recipe(kernel, recipe));
    trial.recipe = recipe;
    if (!trial.binary) return trial;
    const std::string remarks = trial.reason.detail;
    judge(kernel, trial);
    if (!remarks.empty()) trial.reason.detail += "; " + remarks;
    return trial;
}

// Only a control shows which release has built a binary, and another release opens a further cure.
std::optional<Recipe> first_recipe(const Module& module, const KernelCase& kernel) {
    std::optional<Recipe> first = next_recipe(kernel);
    if (first || !module.came_as_binary()) return first;
    KernelCase supposed = kernel;
    supposed.is_of_other_release = true;
    return next_recipe(supposed);
}

void take_steps(Module& module, Builds& builds, Decision& decision) {
    KernelCase& kernel = decision.kernel;
    // The code may show that a spill is only a call stack, or that no loop uses private memory.
    if (decision.wants_reading()) builds.read_original();
    const bool is_worth_studying =
        decision.wants_trials() || (kernel.settings.pressure.enabled && !needs_attention(kernel));
    if (is_worth_studying && !decision.is_studied) {
        std::optional<Reason> unreadable = builds.study();
        if (decision.wants_trials()) kernel.obstacle = std::move(unreadable);
    }
    if (decision.wants_trials())
        kernel.obstacle =
            why_no_sibling(module.sharing(), kernel.study.variables, decision.exposed);
    // A rebuild needs about as much private memory as the original, so then none could win.
    if (decision.wants_trials() && kernel.before.private_bytes > 0U) {
        const native::Kernel* record = module.original_record(kernel.name);
        const std::uint64_t bytes = record ? record->handle_private_bytes : 0;
        kernel.obstacle =
            why_too_much_memory(kernel, bytes * private_memory_threads(module.device));
    }
    if (!decision.wants_trials()) return;

    if (const std::optional<Recipe> first =
            decision.basis ? std::nullopt : first_recipe(module, kernel)) {
        auto proof = builds.prove(*first);
        if (auto* failure = std::get_if<Failure>(&proof)) {
            kernel.obstacle = std::move(failure->reason);
            return;
        }
        decision.basis = std::get<Basis>(proof);
    }
    while (const std::optional<Recipe> recipe = next_recipe(kernel)) {
        add_trial(kernel, judged_trial(builds, kernel, *recipe));
    }
    // These are only to be measured, so none becomes the static choice.
    for (const Recipe& recipe : missing_contenders(kernel)) {
        kernel.trials.push_back(judged_trial(builds, kernel, recipe));
    }
}

std::vector<std::uint32_t> likely_group_sizes(const KernelCase& kernel) {
    if (kernel.required_group_items) return {*kernel.required_group_items};
    std::uint32_t most = kernel.before.max_group_items.value_or(0);
    if (kernel.settings.max_group_size != 0) most = std::min(most, kernel.settings.max_group_size);
    std::vector<std::uint32_t> sizes;
    for (std::uint64_t items = 16; items <= most; items *= 2) sizes.push_back(items);
    return sizes;
}

Decision cut_short(Decision decision, ReasonCode why) {
    if (!decision.wants_trials()) return decision;
    const char* detail = "the search broke off; a note says why";
    if (why == ReasonCode::unfinished) detail = "the process ended before the search did";
    if (why == ReasonCode::not_launched)
        detail = "it was never launched, so its search was dropped";
    decision.kernel.obstacle = Reason{why, detail};
    return decision;
}

// A search must end even if there is no memory for its record.
template <typename Work>
void ignoring_failure(Work work) noexcept {
    try {
        work();
    } catch (const std::exception&) {
        return;
    }
}

}  // namespace

Decision Search::walk(Decision decision, std::optional<Deadline> deadline) const {
    const double start_ms = milliseconds();

    KernelCase& kernel = decision.kernel;
    try {
        Builds builds(*module_, decision, deadline);
        take_steps(*module_, builds, decision);
        builds.finish();
    } catch (const NoWorker& error) {
        decision.has_compiled = decision.has_missed = false;
        if (decision.wants_trials()) kernel.obstacle = Reason{ReasonCode::no_worker, error.what()};
    }
    for (Trial& trial : kernel.trials) {
        if (trial.outcome == Outcome::rejected ||
            (&trial != kernel.chosen() && !is_measured(kernel) &&
             kernel.settings.rebuild.use.empty()))
            trial.binary.reset();
    }
    decision.awaits_group_size = decision.wants_trials() && awaits_group_size(kernel);
    decision.cost_ms += milliseconds_since(start_ms);
    return decision;
}

Deadline Search::deadline_from_now() const {
    return {milliseconds() + opened_.kernel.settings.rebuild.timeout_seconds * 1e3, &has_ended_};
}

// No launch shows its groups while a cache is prepared, so the usual sizes are walked in advance.
Decision Search::decide(std::optional<Deadline> deadline) const {
    Decision found = walk(opened_, deadline);
    if (module_->host.explores) {
        found.exploration = explore(found, [&](Decision opened) {
            if (!opened.kernel.obstacle) opened.kernel.obstacle = module_->obstacle();
            if (deadline) deadline = deadline_from_now();
            return walk(std::move(opened), deadline);
        });
    }
    if (!module_->host.prepares) return found;
    for (const std::uint32_t items : likely_group_sizes(found.kernel)) {
        if (found.needs_search_for(items) && walk(found.reopened_for(items), deadline).has_compiled)
            found.has_compiled = found.has_missed = true;
    }
    return found;
}

// These are warnings, so that a run's summary shows them.
void Search::note_shortfalls(const Decision& decision) const {
    const KernelCase& kernel = decision.kernel;
    const Reason last =
        kernel.obstacle.value_or(kernel.trials.empty() ? Reason{} : kernel.trials.back().reason);
    if (last.code == ReasonCode::timed_out) {
        module_->note({.reason = enum_name(last.code),
                       .detail = fmt::format(
                           "its search did not end within rebuild.timeout_seconds "
                           "= {}, so it runs as {}",
                           kernel.settings.rebuild.timeout_seconds, decision.recipe().label()),
                       .name = kernel.name});
    } else if (last.code == ReasonCode::no_worker &&
               !module_->toolchain().has_lacked_worker.exchange(true)) {
        module_->host.log_note(
            {.reason = enum_name(last.code),
             .detail = "the originals run, since no worker can build: " + last.detail});
    }
}

// The log comes before the waiters, so that no launch is made without its record.
template <typename Decide>
void Search::end(Decide decide) noexcept {
    if (has_ended_.exchange(true)) return;
    ignoring_failure([&] {
        decision_ = std::make_shared<const Decision>(decide());
        note_shortfalls(*decision_);
        size_rule_ = SizeRule(decision_->kernel);
        race_ = KernelRace::start(module_, decision_, repeat_);
        if (!race_) log_decision(*module_, *decision_, repeat_);
    });
    change_and_wake(is_over_, 1U);
}

void Search::begin() {
    try {
        Decision cached = decide(std::nullopt);
        end([&] { return std::move(cached); });
    } catch (const NotCached&) {
        if (log_pending(*module_, cut_short(opened_, ReasonCode::unfinished)))
            repeat_ = Repeat::written;
    }
}

void Search::run() noexcept {
    try {
        Decision found = decide(deadline_from_now());
        end([&] { return std::move(found); });
    } catch (const CalledOff&) {
        return;
    } catch (const std::exception& error) {
        break_off(error);
    }
}

void Search::break_off(const std::exception& error) noexcept {
    ignoring_failure([&] {
        module_->note({.reason = enum_name(ReasonCode::internal_error),
                       .detail = std::string("rebuilding a kernel failed: ") + error.what()});
    });
    give_up(ReasonCode::internal_error);
}

void Search::give_up(ReasonCode why) noexcept {
    end([&] { return cut_short(opened_, why); });
}

void Search::wait(double most_ms) const { wait_for_change(is_over_, 0U, most_ms); }

void Search::log_again() const {
    if (is_over() && !race_) log_decision(*module_, *decision_);
}

}  // namespace zeshim::engine
