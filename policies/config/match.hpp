#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policies/config/config.hpp"

// The `match` table of a rule.
namespace zeshim::config {

// Aspects are ordered from the widest to the narrowest.
enum class Aspect : std::uint8_t { app, device, driver, module, kernel };
inline constexpr std::array<std::string_view, 5> aspect_names{"app", "device", "driver", "module",
                                                              "kernel"};

inline std::string_view name_of(Aspect aspect) {
    return aspect_names.at(static_cast<std::size_t>(aspect));
}

struct Condition {
    Aspect aspect = Aspect::app;
    std::vector<std::string> patterns;  // any may match
};

// Returns the pattern as it is matched. Throws std::invalid_argument if it can never match.
std::string checked_pattern(Aspect aspect, std::string_view pattern);

// Tests conditions against one subject, whose kernel names it demangles at most once.
class Matcher {
public:
    explicit Matcher(const Subject& subject) : subject_(&subject) {}

    // Returns null if all conditions hold.
    const Condition* first_unmet(std::span<const Condition> conditions);

private:
    bool matches(Aspect aspect, const std::string& pattern);
    bool matches_kernel(const std::string& pattern);
    bool matches_short_name(std::string_view pattern);

    const Subject* subject_;
    std::optional<std::vector<std::string>> demangled_;
    std::optional<std::vector<std::vector<std::string>>> short_names_;  // for each kernel
};

}  // namespace zeshim::config
