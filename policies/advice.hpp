#pragma once

#include <functional>
#include <span>

#include "formats/log/records.hpp"
#include "policies/choice/occupancy.hpp"
#include "policies/recipe.hpp"

namespace zeshim {

// What a report tells the user to do about one kernel.
struct Advice {
    std::vector<std::string> sentences;
    std::vector<std::string> rule;  // lines of TOML that do it; empty if no key would help

    void say(std::string sentence);
    void set(std::string_view key, std::string_view value);
};

// What the logs say of a kernel, for a cure to advise on.
struct Finding {
    const log::Kernel& record;
    std::span<const log::Candidate> candidates;
    const Figures& launched;
    Recipe launched_recipe;
    DeviceInfo device;
    std::optional<std::uint32_t> group_items;
    std::uint64_t local_argument_bytes = 0;
    std::function<std::optional<Occupancy>(const Figures&)> occupancy_of;

    bool is_untried(std::string_view key) const;
    // Tells how the best build went that has such a step. It is empty if none was tried.
    std::string trial_text(const Step& step) const;
};

// "7,104", "~8,192" where the driver rounds, or "?".
std::string spill_text(const Figures& figures, bool rounded);
std::string occupancy_text(const std::optional<Occupancy>& occupancy);  // "50%", or "?"

}  // namespace zeshim
