#include "policies/recipe.hpp"

#include <algorithm>

#include "policies/cure.hpp"

namespace zeshim {

Recipe Recipe::with(std::string_view cure, std::uint32_t amount, std::uint32_t budget) const {
    Recipe changed = *this;
    std::erase_if(changed.steps, [&](const Step& step) { return step.cure == cure; });
    changed.steps.push_back({std::string(cure), amount, budget});
    std::ranges::sort(changed.steps, {}, [](const Step& step) { return cure_of(step).rank; });
    return changed;
}

Recipe Recipe::untuned() const {
    Recipe plain = *this;
    std::erase_if(plain.steps, [](const Step& step) { return cure_of(step).tunes_finalizer; });
    return plain;
}

std::uint32_t Recipe::amount_of(std::string_view cure) const {
    const auto step = std::ranges::find(steps, cure, &Step::cure);
    return step == steps.end() ? 0 : step->amount;
}

bool Recipe::can_be_shared() const {
    return std::ranges::none_of(steps, [](const Step& step) { return cure_of(step).builds_alone; });
}

std::string Recipe::label() const {
    std::string parts;
    for (const Step& step : steps) parts += '+' + cure_of(step).label(step);
    return parts.empty() ? "original" : parts.substr(1);
}

}  // namespace zeshim
