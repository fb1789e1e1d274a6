#include "engine/module_swap.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/thread.hpp"
#include "engine/build_cache.hpp"
#include "engine/code_figures.hpp"
#include "policies/build_options.hpp"
#include "policies/choice/proposals.hpp"
#include "policies/whole_swap.hpp"

namespace zeshim::engine {
namespace {

bool has_binary(const Decision* decision) { return decision->binary != nullptr; }

void reject_last_trial(Decision& decision, Reason reason) {
    Trial& trial = decision.kernel.trials.back();
    trial.outcome = Outcome::rejected;
    trial.reason = std::move(reason);
    decision.binary.reset();
}

class Swap {
public:
    Swap(std::shared_ptr<Module> module, std::vector<Decision> kernels)
        : module_(std::move(module)), program_(module_->program()), all_(std::move(kernels)) {
        choose_targets();
        tried_ = targets_;
        for (const Decision* target : tried_) context_.add(case_hash(target->kernel));
    }

    bool has_targets() const { return !tried_.empty(); }
    bool may_wait() const {
        return std::ranges::all_of(tried_, [](const Decision* target) {
            return target->kernel.settings.rebuild.wait == Wait::launch;
        });
    }

    bool load_from_cache() {
        BuildCache cache(*module_, context_);
        if (std::ranges::all_of(tried_, [&](Decision* target) { return cache.load(*target); })) {
            return true;
        }
        forget_trials();
        return false;
    }

    void forget_trials() {
        for (Decision* target : targets_) {
            target->kernel.trials.clear();
            target->binary.reset();
            target->cache.reset();
        }
    }

    void search(Backend* own_backend, Cached cached) {
        BuildCache cache(*module_, context_);
        const KernelCase& first = tried_.front()->kernel;
        std::optional<FileLock> lease;
        while (!(lease = cache.try_lease(first, milliseconds_since(start_ms_)))) {
            pause_for_other_rank();
        }
        if (cached == Cached::trusted && lease->held() && load_from_cache()) return;

        read_originals(*module_, tried_);
        const double deadline_ms = start_ms_ + first.settings.rebuild.timeout_seconds * 1e3;
        // A kernel that gained nothing must not stay large, so the rest are built again without it.
        while (!targets_.empty() && !build({*module_, own_backend}, deadline_ms)) {
            std::erase_if(targets_, std::not_fn(has_binary));
            forget_trials();
            settle_options();
        }
        for (Decision* target : tried_) cache.store(*target);
    }

    void postpone() {
        for (Decision* target : tried_) {
            target->kernel.obstacle = {ReasonCode::unfinished,
                                       "its module is swapped whole, which with rebuild.wait = "
                                       "\"never\" is for the next run"};
        }
    }

    // False if the driver refuses the binary.
    bool deliver(const std::function<void(const Binary&)>& load) {
        const auto chosen = std::ranges::find_if(tried_, &Decision::applied);
        try {
            if (chosen != tried_.end()) load(*(*chosen)->binary);
            return true;
        } catch (const BackendError& error) {
            for (Decision* target : tried_) {
                if (!target->binary) continue;
                reject_last_trial(*target, {ReasonCode::build_failed, error.what()});
                target->kernel.trials.back().error_code = error.code;
            }
            return false;
        }
    }

    std::vector<Decision> take_decisions() {
        for (Decision* target : tried_) {
            target->cost_ms = milliseconds_since(start_ms_) / static_cast<double>(tried_.size());
            target->method = Method::module;
            target->binary.reset();
        }
        std::erase_if(all_, [&](const Decision& each) { return !needs_swap(each); });
        for (Decision& decision : all_) {
            decision.original.reset();
            if (!decision.kernel.obstacle) continue;
            decision.kernel.obstacle->detail +=
                fmt::format("; it reaches {}", module_->unshared_variable(decision.kernel)->symbol);
        }
        return std::move(all_);
    }

private:
    // The others are left to siblings.
    bool needs_swap(const Decision& decision) const {
        return needs_attention(decision.kernel) && module_->unshared_variable(decision.kernel);
    }

    void choose_targets() {
        // A swap builds every kernel again, healthy ones too.
        const std::optional<Reason> doubt = module_->why_not_all_from_source();
        for (Decision& decision : all_) {
            KernelCase& kernel = decision.kernel;
            if (!needs_attention(kernel)) continue;
            module_->study(decision);
            if (!needs_swap(decision)) continue;
            if (!kernel.obstacle) kernel.obstacle = doubt;
            if (!kernel.obstacle) kernel.obstacle = swap_obstacle(kernel);
            if (!kernel.obstacle) targets_.push_back(&decision);
        }
        // One module serves all, so it cannot hold a build that is only to be observed.
        const auto is_enforced = [](const Decision* target) { return target->kernel.enforced(); };
        if (std::ranges::any_of(targets_, is_enforced)) {
            for (Decision* target : targets_) {
                if (is_enforced(target)) continue;
                target->kernel.obstacle = {
                    ReasonCode::shared_state,
                    "it is only observed, in a module that is swapped whole"};
            }
            std::erase_if(targets_, std::not_fn(is_enforced));
        }
        settle_options();
    }

    // Drops the targets that the options cannot single out.
    void settle_options() {
        std::vector<KernelCase*> cases;
        for (Decision* target : targets_) cases.push_back(&target->kernel);
        options_ = swap_options(program_->kernel_names(), cases);
        std::erase_if(targets_, [](Decision* each) { return each->kernel.obstacle.has_value(); });
    }

    // True when the targets' trials are final.
    bool build(const BuildSite& site, double deadline_ms) {
        Candidate candidate{.source = whole_source(*program_)};
        build_options::add(candidate.source, options_);
        for (const Decision& decision : all_) candidate.kernels.push_back(decision.kernel.name);
        Attempt attempt = build_candidate(site, *targets_.front(), register_recipe(large_registers),
                                          std::move(candidate), deadline_ms);
        std::vector<const KernelCase*> cases;
        for (const Decision* target : targets_) cases.push_back(&target->kernel);
        read_candidate(*module_, attempt, cases, deadline_ms);
        for (Decision* target : targets_) {
            target->method = Method::module;
            record_trial(*target, attempt, judge_swap);
        }
        if (!std::ranges::all_of(targets_, has_binary)) return false;

        if (const Decision* changed = first_changed_bystander(attempt)) {
            const Reason reason{ReasonCode::not_possible,
                                fmt::format("the rebuild changed {} too", changed->kernel.name)};
            for (Decision* target : targets_) reject_last_trial(*target, reason);
        }
        return true;
    }

    const Decision* first_changed_bystander(const Attempt& attempt) const {
        const auto changed = std::ranges::find_if(all_, [&](const Decision& decision) {
            if (decision.binary) return false;
            const Figures& before = decision.kernel.before;
            const KernelResult* now = attempt.find(decision.kernel.name);
            return !now || now->failure || now->figures.registers != before.registers ||
                   now->figures.simd != before.simd ||
                   now->figures.spill_bytes > before.spill_bytes;
        });
        return changed == all_.end() ? nullptr : &*changed;
    }

    const double start_ms_ = milliseconds();
    std::shared_ptr<Module> module_;
    std::shared_ptr<const Program> program_;
    std::vector<Decision> all_;
    std::vector<Decision*> tried_;
    std::vector<Decision*> targets_;  // those of them that are still to go large
    Hash context_;
    std::string options_;
};

}  // namespace

std::vector<Decision> swap_module(const std::shared_ptr<Module>& module,
                                  const std::vector<Decision>& kernels, Backend& own_backend,
                                  const std::function<void(const Binary&)>& load) {
    Swap swap(module, kernels);
    if (!swap.has_targets()) return swap.take_decisions();
    Cached cached = Cached::trusted;
    if (swap.load_from_cache()) {
        if (swap.deliver(load)) return swap.take_decisions();
        swap.forget_trials();
        cached = Cached::distrusted;
    }
    if (swap.may_wait()) {
        swap.search(&own_backend, cached);
        swap.deliver(load);
    } else {
        Thread("zeshim-search", [for_next_run = std::make_shared<Swap>(module, kernels), cached] {
            for_next_run->search(nullptr, cached);
        }).detach();
        swap.postpone();
    }
    return swap.take_decisions();
}

}  // namespace zeshim::engine
