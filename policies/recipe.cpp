#include "policies/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/text.hpp"
#include "policies/cure.hpp"

namespace zeshim {
namespace {

constexpr std::string_view original_label = "original";

std::string step_label(const Step& step) {
    return step.cure->sets == Sets::nothing ? std::string(step.cure->name)
                                            : fmt::format("{}{}", step.cure->name, step.amount);
}

std::optional<Step> parse_step(std::string_view text) {
    const std::string_view digits =
        text.substr(std::min(text.find_first_of("123456789"), text.size()));
    Step step;
    std::from_chars(digits.data(), digits.data() + digits.size(), step.amount);
    for (const Cure* cure : all_cures()) {
        step.cure = cure;
        if (step_label(step) == text && (cure->sets == Sets::nothing || step.amount != 0))
            return step;
    }
    return std::nullopt;
}

}  // namespace

std::optional<Recipe> Recipe::parse(std::string_view label) {
    Recipe recipe;
    if (label == original_label) return recipe;
    for (std::size_t start = 0; start <= label.size();) {
        const std::size_t end = std::min(label.find('+', start), label.size());
        const std::optional<Step> step = parse_step(label.substr(start, end - start));
        if (!step || recipe.find(*step->cure)) return std::nullopt;
        recipe = recipe.with(*step);
        start = end + 1;
    }
    return recipe;
}

std::string Recipe::label() const {
    std::string parts;
    for (const Step& step : steps) parts += '+' + step_label(step);
    return parts.empty() ? std::string(original_label) : parts.substr(1);
}

Recipe Recipe::with(const Step& step) const {
    Recipe changed = without(*step.cure);
    changed.steps.push_back(step);
    std::ranges::sort(changed.steps, {}, [](const Step& each) { return each.cure->rank; });
    return changed;
}

Recipe Recipe::with(Sets figure, std::uint32_t amount) const {
    const std::vector<const Cure*> cures = all_cures();
    return with({*std::ranges::find(cures, figure, &Cure::sets), amount});
}

Recipe Recipe::without(const Cure& cure) const {
    Recipe changed = *this;
    std::erase_if(changed.steps, [&](const Step& step) { return step.cure == &cure; });
    return changed;
}

Recipe Recipe::untuned() const {
    Recipe plain = *this;
    std::erase_if(plain.steps, [](const Step& step) { return !step.cure->variable.empty(); });
    return plain;
}

const Step* Recipe::find(const Cure& cure) const {
    const auto step = std::ranges::find(steps, &cure, &Step::cure);
    return step == steps.end() ? nullptr : &*step;
}

bool Recipe::needs_group_size() const {
    return std::ranges::any_of(steps, [](const Step& step) { return step.cure->needs_group_size; });
}

std::uint32_t Recipe::amount_of(Sets figure) const {
    const auto step =
        std::ranges::find(steps, figure, [](const Step& each) { return each.cure->sets; });
    return step == steps.end() ? 0 : step->amount;
}

std::vector<SizedRecipe> parse_sized_recipes(std::string_view text) {
    constexpr std::string_view from = "from";
    std::string bare(text);
    std::erase(bare, ' ');
    std::vector<SizedRecipe> recipes;
    for (const std::string_view entry : split(bare, ",")) {
        const std::size_t end = std::min(entry.find(from), entry.size());
        const std::optional<Recipe> recipe = Recipe::parse(entry.substr(0, end));
        const std::string_view digits = entry.substr(std::min(end + from.size(), entry.size()));
        std::uint64_t items = 0;
        const bool is_number =
            std::from_chars(digits.begin(), digits.end(), items).ptr == digits.end();
        if (!recipe || !is_number ||
            (recipes.empty() ? end != entry.size() : items <= recipes.back().from_items))
            return {};
        recipes.push_back({items, *recipe});
    }
    return recipes;
}

std::string label_of(const std::vector<SizedRecipe>& recipes) {
    std::string text;
    for (std::size_t i = 0; i < recipes.size(); ++i) {
        if (i == 0) {
            text = recipes[i].recipe.label();
        } else if (recipes[i].recipe != recipes[i - 1].recipe) {
            text += fmt::format(", {} from {}", recipes[i].recipe.label(), recipes[i].from_items);
        }
    }
    return text;
}

std::string known_steps() {
    std::vector<std::string> forms;
    for (const Cure* cure : all_cures()) {
        forms.push_back(fmt::format("{}{}", cure->name, cure->sets == Sets::nothing ? "" : "N"));
    }
    return joined(forms, ", ");
}

}  // namespace zeshim
