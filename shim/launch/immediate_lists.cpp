#include "shim/launch/immediate_lists.hpp"

#include "base/handle_map.hpp"
#include "shim/runtime.hpp"

namespace zeshim::immediate_lists {
namespace {

constinit HandleMap<ze_command_queue_mode_t, 8> modes;

}  // namespace

void note(ze_command_list_handle_t list, ze_command_queue_mode_t mode) noexcept {
    guarded("noting an immediate list",
            [&] { modes.insert(list, std::make_unique<ze_command_queue_mode_t>(mode)); });
}

void forget(ze_command_list_handle_t list) noexcept { modes.extract(list); }

bool contains(ze_command_list_handle_t list) noexcept { return modes.find(list) != nullptr; }

bool is_synchronous(ze_command_list_handle_t list) noexcept {
    const ze_command_queue_mode_t* mode = modes.find(list);
    return mode && *mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
}

}  // namespace zeshim::immediate_lists
