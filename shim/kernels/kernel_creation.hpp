#pragma once

#include "shim/kernels/module_handle.hpp"

namespace zeshim {

// Registers a kernel that the driver has just created for the application. Logs the decision, or
// starts the search that will log it.
void adopt_kernel(const std::shared_ptr<ModuleHandle>& owner, const ze_kernel_desc_t& descriptor,
                  ze_kernel_handle_t kernel);

}  // namespace zeshim
