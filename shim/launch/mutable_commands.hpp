#pragma once

#include <atomic>
#include <optional>

#include "shim/driver/level_zero.hpp"

// A command id applies to the next launch on its list, which the application may change afterwards.
namespace zeshim::mutable_commands {

// Those that no launch has taken yet. Meanwhile every launch must ask for its list's.
constinit inline std::atomic<std::uint32_t> waiting = 0;

void announce(ze_command_list_handle_t list, std::uint32_t flags) noexcept;
// From now on any launch may be a mutable one.
void lose_track() noexcept;

// The flags of the announced command, once.
std::optional<std::uint32_t> take_waiting(ze_command_list_handle_t list) noexcept;

inline bool any_waiting() { return waiting.load(std::memory_order_relaxed) != 0; }

inline std::optional<std::uint32_t> take(ze_command_list_handle_t list) noexcept {
    return any_waiting() ? take_waiting(list) : std::nullopt;
}

}  // namespace zeshim::mutable_commands
