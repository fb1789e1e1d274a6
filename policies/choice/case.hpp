#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "formats/figures.hpp"
#include "formats/spirv/variables.hpp"
#include "policies/choice/launch_fit.hpp"
#include "policies/config/settings.hpp"
#include "policies/device.hpp"
#include "policies/reason.hpp"
#include "policies/recipe.hpp"

namespace zeshim {

enum class Outcome : std::uint8_t { chosen, beaten, rejected };

constexpr auto names_of(Outcome /*unused*/) {
    return std::to_array<std::string_view>({"chosen", "beaten", "rejected"});
}

// One recipe, tried on one kernel.
struct Trial {
    Recipe recipe;
    Outcome outcome = Outcome::rejected;
    Reason reason;
    std::optional<Step> futile_step;  // which would fail any other recipe too
    Figures figures;
    LaunchLimits limits;
    std::uint64_t handle_memory_bytes = 0;  // on the device, for each handle of the kernel
    std::optional<std::uint32_t> error_code;
    std::uint64_t cost_us = 0;
    std::optional<Hash> binary;  // the hash of its content, under which the cache may hold it

    std::uint32_t spill() const { return figures.spill_bytes.value_or(0); }

    static void fields(auto& self, auto&& field) {
        field("recipe", self.recipe);
        field("outcome", self.outcome);
        field("reason", self.reason);
        field("futile_step", self.futile_step);
        field("figures", self.figures);
        field("limits", self.limits);
        field("handle_memory_bytes", self.handle_memory_bytes);
        field("error_code", self.error_code);
        field("cost_us", self.cost_us);
        field("binary", self.binary);
    }
};

// A kernel's private arrays that could move to local memory, in bytes for one work-item.
struct MovableArrays {
    std::uint32_t bytes = 0;
    std::uint32_t smallest_bytes = 0;

    static void fields(auto& self, auto&& field) {
        field("bytes", self.bytes);
        field("smallest_bytes", self.smallest_bytes);
    }
};

// One kernel on its way to a decision: all that the policies may look at.
struct KernelCase {
    std::string name;
    Settings settings;
    const DeviceInfo* device = nullptr;
    Figures before;
    std::optional<std::uint32_t> required_group_items;
    std::uint32_t launch_group_items = 0;  // in a further search, of the launches that it is for
    std::optional<std::string> register_pin;
    std::optional<std::string> simd_dependence;
    bool requires_simd = false;
    std::optional<std::string> lockstep_sign;
    bool groups_may_wait = false;  // for each other
    bool has_group_operation = false;
    std::vector<spirv::Variable> variables;  // that its call graph reaches
    std::optional<MovableArrays> arrays;     // looked for once it is known to go on spilling
    std::optional<Reason> obstacle;          // why nothing may be tried
    bool device_ignores_sizes = false;
    std::vector<Trial> trials;
    std::vector<Trial> race_trials;  // built only to be measured, and never chosen

    std::uint32_t spill() const { return before.spill_bytes.value_or(0); }
    std::uint32_t registers() const { return before.registers.value_or(default_registers); }
    bool enforced() const { return settings.mode == Mode::enforce; }
    // The largest group that it will be launched with, or 0 if nobody says.
    std::uint32_t known_group_items() const {
        return launch_group_items != 0 ? launch_group_items
                                       : required_group_items.value_or(settings.max_group_size);
    }

    const Trial* chosen() const {
        for (const Trial& trial : trials) {
            if (trial.outcome == Outcome::chosen) return &trial;
        }
        return nullptr;
    }
    // Of the best build so far.
    const Figures& best() const { return chosen() ? chosen()->figures : before; }
    bool still_spills() const {
        // Older drivers count private arrays among the bytes.
        const bool has_lost_its_accesses = before.spill_traffic > 0U && best().spill_traffic == 0U;
        return best().spill_bytes > settings.large_grf.spill_threshold && !has_lost_its_accesses;
    }
};

}  // namespace zeshim
