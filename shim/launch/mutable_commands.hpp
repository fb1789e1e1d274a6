#pragma once

#include <atomic>
#include <optional>

#include "shim/driver/level_zero.hpp"

// A command id applies to the next launch on its list, which the application may change afterwards.
namespace zeshim::mutable_commands {

// Counts the command ids that no launch has taken yet. While there are any, every launch must check
// its list for one.
constinit inline std::atomic<std::uint32_t> waiting = 0;

void announce(ze_command_list_handle_t list, std::uint32_t flags) noexcept;
// Makes every later launch count as possibly mutable.
void lose_track() noexcept;

// Returns the flags of the list's announced command, and forgets that command.
std::optional<std::uint32_t> take_waiting(ze_command_list_handle_t list) noexcept;

inline bool any_waiting() { return waiting.load(std::memory_order_relaxed) != 0; }

inline std::optional<std::uint32_t> take(ze_command_list_handle_t list) noexcept {
    return any_waiting() ? take_waiting(list) : std::nullopt;
}

}  // namespace zeshim::mutable_commands
