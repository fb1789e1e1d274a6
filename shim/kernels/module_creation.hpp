#pragma once

#include "shim/driver/api.hpp"

namespace zeshim {

// Runs zeModuleCreate with the policies that act on a whole module. If a policy fails, the
// application gets the result of its own call.
ze_result_t create_module(const Api& api, ze_context_handle_t context, ze_device_handle_t device,
                          const ze_module_desc_t& descriptor, ze_module_handle_t& module,
                          ze_module_build_log_handle_t* build_log) noexcept;

}  // namespace zeshim
