#include "policies/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace zeshim {

void Advice::say(std::string sentence) {
    if (!sentence.empty()) sentences.push_back(std::move(sentence));
}

void Advice::set(std::string_view key, std::string_view value) {
    rule.push_back(fmt::format("{} = {}", key, value));
}

bool Finding::is_untried(std::string_view key) const {
    return std::ranges::count(record.untried, key) != 0;
}

std::string Finding::trial_text(const Step& step) const {
    const log::Candidate* best = nullptr;
    for (const log::Candidate& each : candidates) {
        const Recipe recipe = Recipe::of_label(each.build);
        if (std::ranges::count(recipe.steps, step) == 0) continue;
        if (!best || each.figures.spill_bytes.value_or(UINT32_MAX) <
                         best->figures.spill_bytes.value_or(UINT32_MAX)) {
            best = &each;
        }
    }
    if (!best) return {};
    const bool spill_says_it = best->outcome == "chosen" || best->outcome == "beaten" ||
                               best->outcome == "no_gain" || best->detail.empty();
    return spill_says_it ? fmt::format("{} was tried and spills {} bytes.", best->build,
                                       spill_text(best->figures, record.spill_rounded))
                         : fmt::format("{} was tried: {}.", best->build, best->detail);
}

std::string spill_text(const Figures& figures, bool rounded) {
    return (rounded && figures.spill_bytes > 0U ? "~" : "") + figure_text(figures.spill_bytes);
}

std::string occupancy_text(const std::optional<Occupancy>& occupancy) {
    return occupancy ? fmt::format("{:.0f}%", occupancy->share * 100) : "?";
}

}  // namespace zeshim
