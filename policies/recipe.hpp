#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zeshim {

class Cure;

// One use of one cure. The cure defines what `amount` and `budget` mean.
struct Step {
    const Cure* cure = nullptr;
    std::uint32_t amount = 0;
    std::uint32_t budget = 0;

    bool operator==(const Step&) const = default;
};

// The two figures of a build that a cure can set, and that other cures build on.
enum class Sets : std::uint8_t { nothing, registers, width };

// How a candidate differs from the application's build.
struct Recipe {
    std::vector<Step> steps;  // sorted by the rank of their cures

    // Reverses `label`, except for the numbers that a label leaves out. Returns nothing if the text
    // is not a label.
    static std::optional<Recipe> parse(std::string_view label);
    // A label that this release does not know gives an empty recipe.
    static Recipe of_label(std::string_view label) { return parse(label).value_or(Recipe{}); }
    // Returns text such as "grf256+simd16", or "original".
    std::string label() const;

    // Returns a copy with the step added. The step replaces any earlier step of the same cure.
    Recipe with(const Step& step) const;
    Recipe with(Sets figure, std::uint32_t amount) const;
    Recipe without(const Cure& cure) const;
    // Returns a copy without the steps that tune the compiler's finalizer.
    Recipe untuned() const;

    // Returns null if the recipe does not use the cure.
    const Step* find(const Cure& cure) const;
    bool needs_group_size() const;
    // These three return zero if the recipe leaves the figure to the compiler.
    std::uint32_t amount_of(Sets figure) const;
    std::uint32_t registers() const { return amount_of(Sets::registers); }
    std::uint32_t simd() const { return amount_of(Sets::width); }

    bool operator==(const Recipe&) const = default;
};

inline Recipe register_recipe(std::uint32_t registers) {
    return Recipe{}.with(Sets::registers, registers);
}

// The recipe for launches of at least `from_items` work-items, up to where the next entry begins.
struct SizedRecipe {
    std::uint64_t from_items = 0;
    Recipe recipe;
};

// Reads text such as "grf256" or "grf256, original from 65536". The first entry has no size and
// begins at 0, and the later sizes must rise. Any other text gives an empty list.
std::vector<SizedRecipe> parse_sized_recipes(std::string_view text);
// Reverses `parse_sized_recipes`, and leaves out an entry that repeats the recipe before it.
std::string label_of(const std::vector<SizedRecipe>& recipes);

// Lists the steps that a label can hold, for an error message.
std::string known_steps();

}  // namespace zeshim
