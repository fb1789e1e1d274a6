#pragma once

#include "shim/launch/routing.hpp"

// The fast path: a launch that repeats the last one's choice needs only the driver's call and a
// count. The hook is inline, so that each entry point holds it.
namespace zeshim::hooks {

// The parameters stand in the application's order, which spares moving them.
ze_result_t launch_general(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                           const ze_group_count_t* groups, ze_event_handle_t signal,
                           std::uint32_t wait_count, ze_event_handle_t* waits, const Api& api);

// In memory, which costs less than saving each in a register across the driver's call.
struct PlainLaunch {
    ze_command_list_handle_t list;
    ze_kernel_handle_t target;
    const ze_group_count_t* groups;
    ze_event_handle_t signal;
    std::uint32_t wait_count;
    ze_event_handle_t* waits;
};

// Tries the original, if it was the rebuild that the driver refused.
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
