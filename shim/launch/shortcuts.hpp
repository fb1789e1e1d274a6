#pragma once

#include "shim/launch/emulation.hpp"
#include "shim/launch/routing.hpp"

// The launches that programs repeat, with nothing to decide. Everything here is inlined into the
// entry points, and tests/bench counts its instructions.
namespace zeshim {

struct PlainLaunch {
    ze_command_list_handle_t list;
    const ze_group_count_t* groups;
    ze_event_handle_t signal;
    std::uint32_t wait_count;
    ze_event_handle_t* waits;
};

[[gnu::cold, gnu::noinline]] inline ze_result_t after_refusal(const Api& api, KernelState& kernel,
                                                              const PlainLaunch& launch,
                                                              ze_result_t refusal) {
    if (!kernel.rebuilt() || !may_try_again(refusal, launch.list)) return refusal;
    const ze_result_t result =
        api.zeCommandListAppendLaunchKernel(launch.list, kernel.ready_original(), launch.groups,
                                            launch.signal, launch.wait_count, launch.waits);
    if (result == ZE_RESULT_SUCCESS) kernel.count(kernel.original());
    return result;
}

// For a kernel that is `direct`. Parameters are cheaper to keep in memory than in saved registers.
[[gnu::always_inline]] inline ze_result_t launch_direct(const Api& api, KernelState& kernel,
                                                        const PlainLaunch& launch) {
    const ze_result_t result =
        api.zeCommandListAppendLaunchKernel(launch.list, kernel.handle(), launch.groups,
                                            launch.signal, launch.wait_count, launch.waits);
    if (result != ZE_RESULT_SUCCESS) [[unlikely]] {
        return after_refusal(api, kernel, launch, result);
    }
    kernel.count_direct();
    return ZE_RESULT_SUCCESS;
}

// The kernel has the group size already.
[[gnu::always_inline]] inline ze_result_t emulate_directly(const Api& api, KernelState& kernel,
                                                           const NewerLaunch& launch) {
    ze_kernel_handle_t handle = kernel.handle();
    ze_result_t result = set_arguments(
        *kernel.signature(), launch.arguments,
        [&](auto... argument) { return api.zeKernelSetArgumentValue(handle, argument...); });
    if (result != ZE_RESULT_SUCCESS) return result;
    if (launch.wait_count != 0 && !launch.waits) return ZE_RESULT_ERROR_INVALID_SIZE;
    result = api.zeCommandListAppendLaunchKernel(launch.list, handle, launch.groups, launch.signal,
                                                 launch.wait_count, launch.waits);
    if (result == ZE_RESULT_SUCCESS) kernel.count_emulated();
    return result;
}

inline bool blocks_on_events(const NewerLaunch& launch) {
    return launch.wait_count != 0 && launch.waits && immediate_lists::is_synchronous(launch.list);
}

// A launch with arguments that differs from the last only in its values. Empty if it has appended
// nothing and must go the long way.
[[gnu::always_inline]] inline std::optional<ze_result_t> repeat_launch(const Api& api,
                                                                       const NewerLaunch& launch) {
    KernelState* kernel = kernels.find_quickly(launch.kernel);
    if (!kernel || launch.next || !launch.list || !launch.arguments || blocks_on_events(launch))
        [[unlikely]] {
        return std::nullopt;
    }
    const std::lock_guard guard(kernel->launch_lock);
    const LaunchPath path = kernel->repeat_path;
    if (path == LaunchPath::undecided || !kernel->take_repeat(*launch.size, launch.arguments))
        [[unlikely]] {
        return std::nullopt;
    }
    const ze_result_t result =
        path == LaunchPath::emulated
            ? emulate_directly(api, *kernel, launch)
            : api.zeCommandListAppendLaunchKernelWithArguments(
                  launch.list, launch.kernel, *launch.groups, *launch.size, launch.arguments,
                  nullptr, launch.signal, launch.wait_count, launch.waits);
    if (result == ZE_RESULT_SUCCESS) [[likely]] {
        kernel->count_direct();
    } else if (kernel->rebuilt() && may_try_again(result, launch.list)) {
        return std::nullopt;
    }
    return result;
}

}  // namespace zeshim
