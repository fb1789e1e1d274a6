// Hooks with nothing to do, since the application's handles are the originals'. They stay because a
// release has exported them.
#include "shim/hooks/hooks.hpp"

namespace zeshim::hooks {

ze_result_t zeKernelGetProperties(const Api& api, ze_kernel_handle_t kernel,
                                  ze_kernel_properties_t* properties) {
    return api.zeKernelGetProperties(kernel, properties);
}

ze_result_t zeCommandListUpdateMutableCommandKernelsExp(const Api& api,
                                                        ze_command_list_handle_t list,
                                                        std::uint32_t count, std::uint64_t* ids,
                                                        ze_kernel_handle_t* given) {
    return api.zeCommandListUpdateMutableCommandKernelsExp(list, count, ids, given);
}

}  // namespace zeshim::hooks
