#include <vector>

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
    if (KernelState* state = kernels.find(kernel)) {
        return route_launch(api, *state, list, signal, demands, append_on);
    }
    mutable_commands::take(list);
    return append_on(kernel, signal);
}

// Calls `then` with a copy of the array in which each kernel is the one that `pick` gives.
template <typename Pick, typename Then>
ze_result_t with_picked(std::uint32_t count, ze_kernel_handle_t* given, Pick pick, Then then) {
    std::vector<ze_kernel_handle_t> picked;
    for (std::uint32_t i = 0; given && i < count; ++i) {
        KernelState* state = kernels.find(given[i]);
        ze_kernel_handle_t chosen = state ? pick(*state) : given[i];
        if (chosen == given[i]) continue;
        if (picked.empty() &&
            !guarded("copying kernel handles", [&] { picked.assign(given, given + count); })) {
            return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
        }
        picked[i] = chosen;
    }
    return then(picked.empty() ? given : picked.data());
}

template <typename Then>
ze_result_t with_originals(std::uint32_t count, ze_kernel_handle_t* given, Then then) {
    return with_picked(
        count, given, [](KernelState& state) { return state.ready_original(); }, then);
}

}  // namespace

ze_result_t launch_with_care(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                             const ze_group_count_t* groups, ze_event_handle_t signal,
                             std::uint32_t wait_count, ze_event_handle_t* waits, const Api& api) {
    return launch(api, api.zeCommandListAppendLaunchKernel, {.groups = groups}, list, kernel,
                  groups, signal, wait_count, waits);
}

ze_result_t launch_with_arguments(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                  ze_group_count_t groups, GroupSize size, void** arguments,
                                  const void* next, ze_event_handle_t signal,
                                  std::uint32_t wait_count, ze_event_handle_t* waits,
                                  const Api& api) {
    const auto launch = [&]() -> NewerLaunch {
        return {list, kernel, &groups, &size, arguments, next, signal, wait_count, waits};
    };
    // Made twice, so that the first never has to exist in memory.
    if (const auto result = repeat_launch(api, launch())) [[likely]] {
        return *result;
    }
    return launch_newer(api, launch());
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
    const LaunchDemands demands{.mutable_flags = mutable_commands::take(list)};
    const auto pick = [&](KernelState& state) { return state.choose(api, demands); };
    return with_picked(count, given, pick, [&](ze_kernel_handle_t* picked) {
        const ze_result_t result = api.zeCommandListAppendLaunchMultipleKernelsIndirect(
            list, count, picked, launch_count, groups, signal, wait_count, waits);
        for (std::uint32_t i = 0; result == ZE_RESULT_SUCCESS && i < count; ++i) {
            if (KernelState* state = kernels.find(given[i])) state->count(picked[i]);
        }
        return result;
    });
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
    const ze_result_t result = with_originals(count, given, [&](ze_kernel_handle_t* originals) {
        return api.zeCommandListGetNextCommandIdWithKernelsExp(list, descriptor, count, originals,
                                                               id);
    });
    if (result == ZE_RESULT_SUCCESS) {
        mutable_commands::announce(list, descriptor->number | (count != 0 ? mutable_kernel : 0));
    }
    return result;
}

ze_result_t zeCommandListUpdateMutableCommandKernelsExp(const Api& api,
                                                        ze_command_list_handle_t list,
                                                        std::uint32_t count, std::uint64_t* ids,
                                                        ze_kernel_handle_t* given) {
    return with_originals(count, given, [&](ze_kernel_handle_t* originals) {
        return api.zeCommandListUpdateMutableCommandKernelsExp(list, count, ids, originals);
    });
}

}  // namespace zeshim::hooks
