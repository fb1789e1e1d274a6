#pragma once

#include "shim/launch/routing.hpp"

// On the fast path, a launch that repeats the previous launch's choice needs only the driver's call
// and a count. The hook is inline, so that each entry point holds a copy of it.
namespace zeshim::hooks {

// The parameters stand in the application's order, which spares moving them.
ze_result_t launch_general(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                           const ze_group_count_t* groups, ze_event_handle_t signal,
                           std::uint32_t wait_count, ze_event_handle_t* waits, const Api& api);

// Keeps a launch's parameters in memory, which costs less than saving each one in a register across
// the driver's call.
struct PlainLaunch {
    ze_command_list_handle_t list;
    ze_kernel_handle_t target;
    const ze_group_count_t* groups;
    ze_event_handle_t signal;
    std::uint32_t wait_count;
    ze_event_handle_t* waits;
};

// Tries the launch again on the original, if the driver has refused it on a rebuild.
[[gnu::cold]] ze_result_t after_refusal(const Api& api, KernelHandle& kernel,
                                        const PlainLaunch& launch, ze_result_t refusal);

[[gnu::always_inline]] inline ze_result_t zeCommandListAppendLaunchKernel(
    const Api& api, ze_command_list_handle_t list, ze_kernel_handle_t kernel,
    const ze_group_count_t* groups, ze_event_handle_t signal, std::uint32_t wait_count,
    ze_event_handle_t* waits) {
    KernelHandle* state = kernels.find_quickly(kernel);
    ze_kernel_handle_t target = state ? state->fast_target(groups) : nullptr;
    if (!target || mutable_commands::any_waiting()) [[unlikely]] {
        return launch_general(list, kernel, groups, signal, wait_count, waits, api);
    }
    const PlainLaunch launch{list, target, groups, signal, wait_count, waits};
    const ze_result_t result =
        api.zeCommandListAppendLaunchKernel(list, target, groups, signal, wait_count, waits);
    if (result != ZE_RESULT_SUCCESS) [[unlikely]] {
        return after_refusal(api, *state, launch, result);
    }
    state->count_fast();
    return ZE_RESULT_SUCCESS;
}

}  // namespace zeshim::hooks
