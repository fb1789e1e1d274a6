#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/figures.hpp"
#include "formats/native/binary.hpp"
#include "policies/choice/launch_fit.hpp"
#include "policies/config/settings.hpp"
#include "policies/device.hpp"
#include "policies/reason.hpp"
#include "policies/recipe.hpp"
#include "policies/study.hpp"

namespace zeshim {

ZESHIM_NAMED_ENUM(Outcome, chosen, beaten, rejected)

// One recipe, tried on one kernel.
struct Trial {
    Recipe recipe;
    Outcome outcome = Outcome::rejected;
    Reason reason;
    std::optional<Step> futile_step;  // a step that would fail in any other recipe too
    Figures figures;
    LaunchLimits limits;
    std::uint64_t handle_memory_bytes = 0;  // on the device, for each handle of the kernel
    std::optional<std::uint32_t> error_code;
    std::uint64_t cost_us = 0;
    std::shared_ptr<const native::Binary> binary;  // kept only if a launch may run the build

    // Returns whether the build could run, even if it gains too little.
    bool is_usable() const {
        return outcome != Outcome::rejected || reason.code == ReasonCode::no_gain ||
               reason.code == ReasonCode::small_gain;
    }
};

// One kernel on its way to a decision: all that the policies may look at.
struct KernelCase {
    std::string name;
    Settings settings;
    const DeviceInfo* device = nullptr;
    Figures before;
    std::optional<std::uint32_t> required_group_items;
    std::uint32_t launch_group_items = 0;  // the group size that a further search is for
    Study study;
    // The control has shown that another release of the compiler built the original.
    bool is_of_other_release = false;
    std::optional<Reason> obstacle;  // why nothing may be tried
    std::vector<Trial> trials;

    std::uint32_t spill() const { return before.spill().value_or(0); }
    std::uint32_t registers() const { return before.registers.value_or(default_registers); }
    bool enforced() const { return settings.mode == Mode::enforce; }
    // Returns the largest group size that the kernel will be launched with, or 0 if unknown.
    std::uint32_t known_group_items() const {
        return launch_group_items != 0 ? launch_group_items
                                       : required_group_items.value_or(settings.max_group_size);
    }

    // Returns the group size that a build must take to be of any use.
    std::uint32_t least_group_items() const {
        return std::max(launch_group_items, required_group_items.value_or(0));
    }

    const Trial* chosen() const {
        for (const Trial& trial : trials) {
            if (trial.outcome == Outcome::chosen) return &trial;
        }
        return nullptr;
    }
    // Returns the figures of the best build so far.
    const Figures& best() const { return chosen() ? chosen()->figures : before; }
    bool still_spills() const {
        // Older drivers count private arrays among the spilled bytes.
        const bool has_lost_its_accesses = before.traffic() > 0U && best().spill_traffic == 0U;
        return best().spill() > settings.large_grf.spill_threshold && !has_lost_its_accesses;
    }

    // Returns whether a search should remove this build's private memory. Until the code has been
    // read, any private memory counts as accessed in a loop.
    bool minds_private_memory(const Figures& build) const {
        return settings.rebuild.private_memory &&
               (build.has_unread_private_memory() || build.loop_private_accesses > 0U);
    }

    bool needs_further_cure() const { return still_spills() || minds_private_memory(best()); }

    // Returns the bytes that further registers would have to hold, for one hardware thread.
    std::uint64_t bytes_to_cure() const {
        return std::uint64_t{spill()} +
               (minds_private_memory(before) ? before.private_bytes.value_or(0) : 0);
    }
};

}  // namespace zeshim
