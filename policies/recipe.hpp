#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace zeshim {

// The cures that set a build's register count and its SIMD width, which others build on.
inline constexpr std::string_view register_cure = "grf";
inline constexpr std::string_view width_cure = "simd";

// One use of one cure, which gives the numbers their meaning.
struct Step {
    std::string cure;
    std::uint32_t amount = 0;
    std::uint32_t budget = 0;

    auto operator<=>(const Step&) const = default;

    static void fields(auto& self, auto&& field) {
        field("cure", self.cure);
        field("amount", self.amount);
        field("budget", self.budget);
    }
};

// How a candidate differs from the application's build.
struct Recipe {
    std::vector<Step> steps;  // in the order of the cures

    // In place of any step that the cure has here already.
    Recipe with(std::string_view cure, std::uint32_t amount, std::uint32_t budget = 0) const;
    // Without the steps that tune the finalizer.
    Recipe untuned() const;

    // Zero where the recipe leaves it to the compiler.
    std::uint32_t registers() const { return amount_of(register_cure); }
    std::uint32_t simd() const { return amount_of(width_cure); }
    std::uint32_t amount_of(std::string_view cure) const;

    // Whether one build can serve several kernels.
    bool can_be_shared() const;
    // Such as "grf256+simd16", or "original".
    std::string label() const;

    auto operator<=>(const Recipe&) const = default;

    static void fields(auto& self, auto&& field) { field("steps", self.steps); }
};

inline Recipe register_recipe(std::uint32_t registers) {
    return Recipe{}.with(register_cure, registers);
}

}  // namespace zeshim
