#pragma once

#include "shim/modules/module_state.hpp"

namespace zeshim {

// Takes in a kernel that the driver has just created for the application: decides, registers and
// logs. If it was rebuilt, `kernel` becomes the sibling's and the original stays in reserve.
void adopt_kernel(const std::shared_ptr<ModuleState>& module, const ze_kernel_desc_t& descriptor,
                  ze_kernel_handle_t& kernel);

}  // namespace zeshim
