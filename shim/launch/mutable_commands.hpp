#pragma once

#include <optional>

#include "shim/driver/level_zero.hpp"

// A command id applies to the next launch on its list, which the application may change afterwards.
namespace zeshim::mutable_commands {

void announce(ze_command_list_handle_t list, std::uint32_t flags) noexcept;

// The flags of the announced command, once.
std::optional<std::uint32_t> take(ze_command_list_handle_t list) noexcept;

}  // namespace zeshim::mutable_commands
