#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

// Finds register counts and SIMD widths that the user has pinned through the compiler's or the
// driver's variables. Each function takes NAME=VALUE strings, and returns the pinning variable
// unchanged.
namespace zeshim::variable_pins {

// Without a kernel name, any kernel's pin counts.
std::optional<std::string> find_register_pin(std::span<const std::string> variables,
                                             std::optional<std::string_view> kernel);
std::optional<std::string> find_width_pin(std::span<const std::string> variables);

}  // namespace zeshim::variable_pins
