#include <vector>

#include "shim/driver/raw_handles.hpp"
#include "shim/hooks/hooks.hpp"
#include "shim/launch/newer_calls.hpp"
#include "shim/launch/routing.hpp"

namespace zeshim::hooks {
namespace {

// The three calls that launch one kernel as it stands.
ze_result_t launch(const Api& api,
                   const Function<signature::zeCommandListAppendLaunchKernel>& append,
                   const LaunchDemands& demands, ze_command_list_handle_t list,
                   ze_kernel_handle_t kernel, const ze_group_count_t* groups,
                   ze_event_handle_t signal, std::uint32_t wait_count, ze_event_handle_t* waits) {
    const auto append_on = [&](ze_kernel_handle_t chosen, ze_event_handle_t event) {
        return append(list, chosen, groups, event, wait_count, waits);
    };
    if (KernelHandle* state = kernels.find(kernel)) {
        return route_launch(api, *state, list, signal, demands, append_on);
    }
    mutable_commands::take(list);
    return append_on(kernel, signal);
}

void complete_originals(std::uint32_t count, const ze_kernel_handle_t* given) {
    for (std::uint32_t i = 0; given && i < count; ++i) {
        KernelHandle* state = kernels.find(raw_handles::wrapped(given[i]));
        if (state) state->complete_original();
    }
}

}  // namespace

ze_result_t launch_general(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                           const ze_group_count_t* groups, ze_event_handle_t signal,
                           std::uint32_t wait_count, ze_event_handle_t* waits, const Api& api) {
    return launch(api, api.zeCommandListAppendLaunchKernel, {.groups = groups}, list, kernel,
                  groups, signal, wait_count, waits);
}

ze_result_t after_refusal(const Api& api, KernelHandle& kernel, const PlainLaunch& launch,
                          ze_result_t refusal) {
    if (launch.target == kernel.original() || !may_try_again(refusal, launch.list)) return refusal;
    const ze_result_t result =
        api.zeCommandListAppendLaunchKernel(launch.list, kernel.complete_original(), launch.groups,
                                            launch.signal, launch.wait_count, launch.waits);
    if (result == ZE_RESULT_SUCCESS)
        kernel.count({kernel.original(), Ran::fallback}, launch.groups);
    return result;
}

ze_result_t zeCommandListAppendLaunchCooperativeKernel(
    const Api& api, ze_command_list_handle_t list, ze_kernel_handle_t kernel,
    const ze_group_count_t* groups, ze_event_handle_t signal, std::uint32_t wait_count,
    ze_event_handle_t* waits) {
    return launch(api, api.zeCommandListAppendLaunchCooperativeKernel,
                  {.groups = groups, .cooperative = true}, list, kernel, groups, signal, wait_count,
                  waits);
}

ze_result_t zeCommandListAppendLaunchKernelIndirect(const Api& api, ze_command_list_handle_t list,
                                                    ze_kernel_handle_t kernel,
                                                    const ze_group_count_t* groups,
                                                    ze_event_handle_t signal,
                                                    std::uint32_t wait_count,
                                                    ze_event_handle_t* waits) {
    return launch(api, api.zeCommandListAppendLaunchKernelIndirect, {}, list, kernel, groups,
                  signal, wait_count, waits);
}

// Not timed: one event covers all of its kernels. Not tried again either: some may be appended.
ze_result_t zeCommandListAppendLaunchMultipleKernelsIndirect(
    const Api& api, ze_command_list_handle_t list, std::uint32_t count, ze_kernel_handle_t* given,
    const std::uint32_t* launch_count, const ze_group_count_t* groups, ze_event_handle_t signal,
    std::uint32_t wait_count, ze_event_handle_t* waits) {
    const auto append = [&](ze_kernel_handle_t* chosen) {
        return api.zeCommandListAppendLaunchMultipleKernelsIndirect(
            list, count, chosen, launch_count, groups, signal, wait_count, waits);
    };
    const LaunchDemands demands{.mutable_flags = mutable_commands::take(list)};
    std::vector<ze_kernel_handle_t> chosen;
    std::vector<Ran> ran;
    std::vector<KernelHandle::Pin> pins;
    const auto make_room = [&] {
        chosen.assign(given, given + count);
        ran.resize(count);
        for (ze_kernel_handle_t each : chosen) {
            if (KernelHandle* state = kernels.find(each)) pins.push_back(state->pin());
        }
    };
    if (!given || count == 0 || !guarded("copying kernel handles", make_room)) {
        complete_originals(count, given);
        return append(given);
    }

    for (std::uint32_t i = 0; i < count; ++i) {
        KernelHandle* state = kernels.find(given[i]);
        if (!state) continue;
        const Choice choice = state->choose(api, demands);
        chosen[i] = choice.kernel;
        ran[i] = choice.ran;
    }
    const ze_result_t result = append(chosen.data());
    for (std::uint32_t i = 0; result == ZE_RESULT_SUCCESS && i < count; ++i) {
        if (KernelHandle* state = kernels.find(given[i])) state->count({chosen[i], ran[i]});
    }
    return result;
}

ze_result_t zeCommandListAppendLaunchKernelWithArguments(
    const Api& api, ze_command_list_handle_t list, ze_kernel_handle_t kernel,
    const ze_group_count_t& groups, const GroupSize& size, void** arguments, const void* next,
    ze_event_handle_t signal, std::uint32_t wait_count, ze_event_handle_t* waits) {
    return launch_newer(api,
                        {list, kernel, &groups, &size, arguments, next, signal, wait_count, waits});
}

ze_result_t zeCommandListAppendLaunchKernelWithParameters(
    const Api& api, ze_command_list_handle_t list, ze_kernel_handle_t kernel,
    const ze_group_count_t* groups, const void* next, ze_event_handle_t signal,
    std::uint32_t wait_count, ze_event_handle_t* waits) {
    return launch_newer(api,
                        {list, kernel, groups, nullptr, nullptr, next, signal, wait_count, waits});
}

ze_result_t zeCommandListGetNextCommandIdExp(const Api& api, ze_command_list_handle_t list,
                                             const NumberExtension* descriptor, std::uint64_t* id) {
    const ze_result_t result = api.zeCommandListGetNextCommandIdExp(list, descriptor, id);
    if (result == ZE_RESULT_SUCCESS) mutable_commands::announce(list, descriptor->number);
    return result;
}

// A command whose kernel can be exchanged uses originals throughout: its group size stays as it is.
ze_result_t zeCommandListGetNextCommandIdWithKernelsExp(
    const Api& api, ze_command_list_handle_t list, const NumberExtension* descriptor,
    std::uint32_t count, ze_kernel_handle_t* given, std::uint64_t* id) {
    complete_originals(count, given);
    const ze_result_t result =
        api.zeCommandListGetNextCommandIdWithKernelsExp(list, descriptor, count, given, id);
    if (result == ZE_RESULT_SUCCESS) {
        mutable_commands::announce(list, descriptor->number | (count != 0 ? mutable_kernel : 0));
    }
    return result;
}

ze_result_t zeCommandListUpdateMutableCommandKernelsExp(const Api& api,
                                                        ze_command_list_handle_t list,
                                                        std::uint32_t count, std::uint64_t* ids,
                                                        ze_kernel_handle_t* given) {
    complete_originals(count, given);
    return api.zeCommandListUpdateMutableCommandKernelsExp(list, count, ids, given);
}

}  // namespace zeshim::hooks
