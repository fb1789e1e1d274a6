#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/figures.hpp"
#include "policies/device.hpp"
#include "policies/settings.hpp"

namespace zeshim {

// How a candidate differs from the application's build. Zero leaves a thing as it was.
struct Recipe {
    std::uint32_t registers = 0;
    std::uint32_t simd = 0;
    std::uint32_t slm_group_items = 0;
    std::uint32_t slm_budget_bytes = 0;

    bool moves_arrays() const { return slm_group_items != 0; }
    std::string label() const;

    auto operator<=>(const Recipe&) const = default;
};

enum class Outcome : std::uint8_t {
    usable,
    no_gain,
    simd_changed,
    registers_unchanged,
    group_too_small,
    build_failed,
    not_possible,
};

std::string_view outcome_name(Outcome outcome);

struct Trial {
    Recipe recipe;
    Outcome outcome = Outcome::not_possible;
    Figures figures;
    std::optional<std::uint32_t> error_code;
    double cost_ms = 0;
    std::string detail;
};

// A stable code for the log, and the same in words.
struct Reason {
    std::string code;
    std::string detail;
};

// One kernel on its way to a decision: all that the policies may look at.
struct KernelCase {
    std::string name;
    Settings settings;
    const DeviceInfo* device = nullptr;
    Figures before;
    std::optional<std::uint32_t> required_group_items;
    std::optional<std::string> register_pin;
    std::optional<std::string> simd_dependence;
    std::optional<Reason> obstacle;  // why nothing may be tried
    bool device_ignores_sizes = false;
    std::vector<Trial> trials;

    std::uint32_t spill() const { return before.spill_bytes.value_or(0); }
    std::uint32_t registers() const { return before.registers.value_or(default_registers); }
    bool spills() const { return spill() > settings.large_grf.spill_threshold; }
    // The largest group that it will be launched with, or 0 if nobody says.
    std::uint32_t known_group_items() const {
        return required_group_items.value_or(settings.max_group_size);
    }
};

}  // namespace zeshim
