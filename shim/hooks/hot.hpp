#pragma once

#include "shim/launch/shortcuts.hpp"

// The hooks whose every instruction counts. They are inline, so that each entry point holds them.
namespace zeshim::hooks {

// The parameters stand in the application's order, which spares moving them.
ze_result_t launch_with_care(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                             const ze_group_count_t* groups, ze_event_handle_t signal,
                             std::uint32_t wait_count, ze_event_handle_t* waits, const Api& api);
ze_result_t launch_with_arguments(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                  ze_group_count_t groups, GroupSize size, void** arguments,
                                  const void* next, ze_event_handle_t signal,
                                  std::uint32_t wait_count, ze_event_handle_t* waits,
                                  const Api& api);

[[gnu::always_inline]] inline ze_result_t zeCommandListAppendLaunchKernel(
    const Api& api, ze_command_list_handle_t list, ze_kernel_handle_t kernel,
    const ze_group_count_t* groups, ze_event_handle_t signal, std::uint32_t wait_count,
    ze_event_handle_t* waits) {
    KernelState* state = kernels.find_quickly(kernel);
    if (!state || !state->direct()) [[unlikely]] {
        return launch_with_care(list, kernel, groups, signal, wait_count, waits, api);
    }
    return launch_direct(api, *state, {list, groups, signal, wait_count, waits});
}

[[gnu::always_inline]] inline ze_result_t zeCommandListAppendLaunchKernelWithArguments(
    const Api& api, ze_command_list_handle_t list, ze_kernel_handle_t kernel,
    const ze_group_count_t& groups, const GroupSize& size, void** arguments, const void* next,
    ze_event_handle_t signal, std::uint32_t wait_count, ze_event_handle_t* waits) {
    KernelState* state = kernels.find_quickly(kernel);
    LaunchStatistics::Shape* shape = state ? state->shape_if_passed_through(size) : nullptr;
    if (!shape) {
        return launch_with_arguments(list, kernel, groups, size, arguments, next, signal,
                                     wait_count, waits, api);
    }
    const ze_result_t result = api.zeCommandListAppendLaunchKernelWithArguments(
        list, kernel, groups, size, arguments, next, signal, wait_count, waits);
    if (result == ZE_RESULT_SUCCESS) [[likely]] {
        shape->launches.fetch_add(1, std::memory_order_relaxed);
    }
    return result;
}

}  // namespace zeshim::hooks
