#include "engine/size_choice.hpp"

#include <algorithm>

#include "policies/choice/judgement.hpp"
#include "policies/choice/proposals.hpp"

namespace zeshim::engine {

SizeRule::SizeRule(const KernelCase& kernel) : kernel_(&kernel) {
    for (const auto& [from_items, recipe] : parse_sized_recipes(kernel.settings.rebuild.use))
        builds_.push_back(
            {from_items, recipe.steps.empty() ? nullptr : trial_of_named(kernel, recipe)});
}

SizeChoice SizeRule::choose(const LaunchShape& launch, const LaunchSize& size) const {
    const auto next = std::ranges::upper_bound(builds_, size.items(), {}, &Entry::from_items);
    const Entry& own = *std::prev(next);
    return {.build = own.build && takes(*kernel_, *own.build, launch) ? own.build : nullptr,
            .holds_for =
                size.range(own.from_items, next == builds_.end() ? UINT64_MAX : next->from_items)};
}

}  // namespace zeshim::engine
