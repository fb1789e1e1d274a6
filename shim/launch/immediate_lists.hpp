#pragma once

#include "shim/driver/level_zero.hpp"

// Appending to an immediate list also submits, and on a synchronous one waits for the device.
namespace zeshim::immediate_lists {

void note(ze_command_list_handle_t list, ze_command_queue_mode_t mode) noexcept;
void forget(ze_command_list_handle_t list) noexcept;

bool contains(ze_command_list_handle_t list) noexcept;
bool is_synchronous(ze_command_list_handle_t list) noexcept;

}  // namespace zeshim::immediate_lists
