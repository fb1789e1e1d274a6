// Hooks that only keep the books on lists: for timing, mutable commands and wrapped handles.
#include "shim/driver/raw_handles.hpp"
#include "shim/hooks/hooks.hpp"
#include "shim/launch/immediate_lists.hpp"
#include "shim/launch/mutable_commands.hpp"
#include "shim/timing/timing.hpp"

namespace zeshim::hooks {

ze_result_t zeContextDestroy(const Api& api, ze_context_handle_t context) {
    timing::context_ending(context);
    return api.zeContextDestroy(context);
}

ze_result_t zeCommandListCreate(const Api& api, ze_context_handle_t context,
                                ze_device_handle_t device, const ze_command_list_desc_t* descriptor,
                                ze_command_list_handle_t* list) {
    const ze_result_t result = api.zeCommandListCreate(context, device, descriptor, list);
    if (result != ZE_RESULT_SUCCESS) return result;
    raw_handles::note(api, ZEL_HANDLE_COMMAND_LIST, *list);
    // A clone would use this list's timing events, and could outlive them.
    if ((descriptor->flags & list_flag_cloneable) == 0) {
        timing::list_created(api, *list, context, device, {});
    }
    return result;
}

ze_result_t zeCommandListCreateImmediate(const Api& api, ze_context_handle_t context,
                                         ze_device_handle_t device,
                                         const ze_command_queue_desc_t* descriptor,
                                         ze_command_list_handle_t* list) {
    const ze_result_t result = api.zeCommandListCreateImmediate(context, device, descriptor, list);
    if (result != ZE_RESULT_SUCCESS) return result;
    raw_handles::note(api, ZEL_HANDLE_COMMAND_LIST, *list);
    immediate_lists::note(*list, descriptor->mode);
    timing::list_created(
        api, *list, context, device,
        {.is_immediate = true, .is_in_order = (descriptor->flags & queue_flag_in_order) != 0});
    return result;
}

ze_result_t zeCommandListReset(const Api& api, ze_command_list_handle_t list) {
    const ze_result_t result = api.zeCommandListReset(list);
    if (result != ZE_RESULT_SUCCESS) return result;
    mutable_commands::take(list);
    timing::list_reset(list);
    return result;
}

ze_result_t zeCommandListDestroy(const Api& api, ze_command_list_handle_t list) {
    mutable_commands::take(list);
    immediate_lists::forget(list);
    raw_handles::forget(list);
    return timing::destroy_list(api, list);
}

ze_result_t zeCommandQueueExecuteCommandLists(const Api& api, ze_command_queue_handle_t queue,
                                              std::uint32_t count, ze_command_list_handle_t* lists,
                                              ze_fence_handle_t fence) {
    if (lists) timing::lists_submitted({lists, count});
    return api.zeCommandQueueExecuteCommandLists(queue, count, lists, fence);
}

ze_result_t zeCommandListImmediateAppendCommandListsExp(
    const Api& api, ze_command_list_handle_t immediate, std::uint32_t count,
    ze_command_list_handle_t* lists, ze_event_handle_t signal, std::uint32_t wait_count,
    ze_event_handle_t* waits) {
    if (lists) timing::lists_submitted({lists, count});
    return api.zeCommandListImmediateAppendCommandListsExp(immediate, count, lists, signal,
                                                           wait_count, waits);
}

ze_result_t zeCommandListImmediateAppendCommandListsWithParameters(
    const Api& api, ze_command_list_handle_t immediate, std::uint32_t count,
    ze_command_list_handle_t* lists, const void* next, ze_event_handle_t signal,
    std::uint32_t wait_count, ze_event_handle_t* waits) {
    if (lists) timing::lists_submitted({lists, count});
    return api.zeCommandListImmediateAppendCommandListsWithParameters(immediate, count, lists, next,
                                                                      signal, wait_count, waits);
}

}  // namespace zeshim::hooks
