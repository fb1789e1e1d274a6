#include "engine/exploration.hpp"

#include <algorithm>

#include "policies/choice/cost.hpp"
#include "policies/choice/proposals.hpp"

namespace zeshim::engine {
namespace {

// The smallest of the usual sizes, for a kernel that no launch has shown.
constexpr std::uint32_t assumed_group_items = 64;

Decision with_keys(const Decision& found, const std::vector<std::string>& keys) {
    const std::uint32_t known = found.kernel.known_group_items();
    Decision opened = found.reopened_for(known != 0 ? known : assumed_group_items);
    for (const std::string& key : keys) turn_on(key, opened.kernel.settings);
    return opened;
}

}  // namespace

std::optional<Exploration> explore(const Decision& found,
                                   const std::function<Decision(Decision)>& walk) {
    const std::vector<std::string> untried = untried_keys(found.kernel);
    if (!found.is_studied || untried.empty()) return std::nullopt;
    Decision best = walk(with_keys(found, untried));
    const Trial own =
        found.kernel.chosen() ? *found.kernel.chosen() : Trial{.figures = found.kernel.before};
    if (!best.kernel.chosen() || !is_better(best.kernel, *best.kernel.chosen(), own)) {
        std::erase_if(best.kernel.trials,
                      [](const Trial& each) { return each.outcome != Outcome::rejected; });
        return Exploration{.trials = std::move(best.kernel.trials)};
    }
    std::vector<std::string> keys = untried;
    for (const std::string& key : untried) {
        std::vector<std::string> fewer = keys;
        std::erase(fewer, key);
        if (fewer.empty()) break;
        if (walk(with_keys(found, fewer)).recipe() == best.recipe()) keys = std::move(fewer);
    }
    return Exploration{std::move(keys), std::move(best.kernel.trials)};
}

}  // namespace zeshim::engine
