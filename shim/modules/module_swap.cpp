#include "shim/modules/module_swap.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.hpp"
#include "policies/rebuild/search.hpp"
#include "policies/rebuild/whole_swap.hpp"
#include "shim/modules/build_cache.hpp"
#include "shim/modules/trials.hpp"

namespace zeshim {
namespace {

class Swap {
public:
    explicit Swap(ModuleState& module) : module_(module), all_(survey(module)) {}

    std::shared_ptr<Sibling> run() {
        const double start = milliseconds();
        choose_targets();
        const std::vector<Decision*> tried = targets_;
        if (!tried.empty()) load_or_build(tried);

        std::shared_ptr<Sibling> swapped;
        for (Decision* decision : tried) {
            decision->earlier_cost_ms =
                milliseconds_since(start) / static_cast<double>(tried.size());
            decision->whole_module = true;
            if (decision->sibling && decision->enforced()) swapped = decision->sibling;
            decision->sibling.reset();
        }
        return swapped;
    }

    std::unordered_map<std::string, Decision> take_decisions() {
        std::unordered_map<std::string, Decision> decisions;
        for (Decision& decision : all_) {
            if (!needs_attention(decision.kernel)) continue;
            const std::string name = decision.kernel.name;
            decisions.emplace(name, std::move(decision));
        }
        return decisions;
    }

private:
    // A swap builds every kernel again, healthy ones too.
    std::optional<Reason> why_not_all_from_source() {
        if (!module_.source.native) return std::nullopt;
        std::vector<std::string> names = module_.program()->kernel_names();
        for (const auto& [name, record] : module_.built->all_recorded()) {
            if (!module_.program()->find_kernel(name)) names.push_back(name);
        }
        for (const std::string& name : names) {
            if (auto doubt = module_.why_not_its_source(name)) {
                doubt->detail += fmt::format(" ({}, in a module that is swapped whole)", name);
                return doubt;
            }
        }
        return std::nullopt;
    }

    void choose_targets() {
        const auto spills = [](const Decision& each) { return needs_attention(each.kernel); };
        if (std::ranges::none_of(all_, spills)) return;
        const std::optional<Reason> doubt = why_not_all_from_source();
        for (Decision& decision : all_) {
            if (!spills(decision)) continue;
            module_.study(decision);
            if (!decision.kernel.obstacle) decision.kernel.obstacle = doubt;
            if (!decision.kernel.obstacle)
                decision.kernel.obstacle = swap_obstacle(decision.kernel);
            if (!decision.kernel.obstacle) targets_.push_back(&decision);
        }
        // One module serves all, so it cannot hold a build that is only to be observed.
        if (std::ranges::any_of(targets_, &Decision::enforced)) {
            std::erase_if(targets_, [](Decision* target) {
                if (target->enforced()) return false;
                target->kernel.obstacle = Reason{"shared_state",
                                                 "it is only observed, in a "
                                                 "module that is swapped whole"};
                return true;
            });
        }
        options_ = settle_options();
    }

    // Drops the targets that the options cannot single out.
    std::string settle_options() {
        std::vector<KernelCase*> cases;
        for (Decision* target : targets_) cases.push_back(&target->kernel);
        std::string options = swap_options(module_.program()->kernel_names(), cases);
        std::erase_if(targets_,
                      [](Decision* target) { return target->kernel.obstacle.has_value(); });
        return options;
    }

    void load_or_build(const std::vector<Decision*>& tried) {
        Hash context;
        for (const Decision* target : tried) context.add(case_hash(target->kernel));
        BuildCache cache(module_, context);
        if (load(cache) || (cache.reserve() && load(cache))) return;

        // A kernel that gained nothing must not stay large, so the rest are built again without it.
        while (!targets_.empty() && !build()) {
            std::erase_if(targets_, [](Decision* target) { return !target->sibling; });
            forget_trials();
            options_ = settle_options();
        }
        cache.store(tried);
    }

    bool load(BuildCache& cache) {
        if (std::ranges::all_of(targets_, [&](Decision* target) { return cache.load(*target); })) {
            return true;
        }
        forget_trials();
        return false;
    }

    void forget_trials() {
        for (Decision* target : targets_) {
            target->kernel.trials.clear();
            target->sibling.reset();
        }
    }

    // True when the targets' trials are final.
    bool build() {
        run_trial(module_, targets_, swap_recipe, {with_option(*module_.program(), options_)},
                  judge_swap);
        if (!std::ranges::all_of(targets_, [](Decision* t) { return t->sibling != nullptr; })) {
            return false;
        }
        if (const Decision* changed = first_changed_bystander(*targets_.front()->sibling)) {
            for (Decision* target : targets_) {
                Trial& trial = target->kernel.trials.back();
                trial.outcome = Outcome::not_possible;
                trial.detail = fmt::format("the rebuild changed {} too", changed->kernel.name);
                target->sibling.reset();
            }
        }
        return true;
    }

    const Decision* first_changed_bystander(Sibling& swapped) const {
        const auto changed = std::ranges::find_if(all_, [&](const Decision& decision) {
            if (decision.sibling) return false;
            const Figures& before = decision.kernel.before;
            const Figures now = swapped.built.measure(decision.kernel.name).figures;
            return now.registers != before.registers || now.simd != before.simd ||
                   now.spill_bytes > before.spill_bytes;
        });
        return changed == all_.end() ? nullptr : &*changed;
    }

    ModuleState& module_;
    std::vector<Decision> all_;
    std::vector<Decision*> targets_;
    std::string options_;
};

}  // namespace

SwapOutcome search_swap(ModuleState& module) {
    Swap swap(module);
    return {swap.run(), swap.take_decisions()};
}

}  // namespace zeshim
