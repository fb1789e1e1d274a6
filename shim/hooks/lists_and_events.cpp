// Hooks that only keep the books: for timing, kinds of list, mutable commands and wrapped handles.
#include "shim/hooks/hooks.hpp"
#include "shim/launch/immediate_lists.hpp"
#include "shim/launch/mutable_commands.hpp"
#include "shim/launch/timing.hpp"
#include "shim/runtime/raw_handles.hpp"

namespace zeshim::hooks {
namespace {

ze_result_t after_waiting(ze_result_t result) {
    if (result == ZE_RESULT_SUCCESS) timing::collect();
    return result;
}

}  // namespace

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
        timing::list_created(api, *list, context, device, false);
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
    timing::list_created(api, *list, context, device, true);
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

ze_result_t zeCommandQueueSynchronize(const Api& api, ze_command_queue_handle_t queue,
                                      std::uint64_t timeout) {
    return after_waiting(api.zeCommandQueueSynchronize(queue, timeout));
}

ze_result_t zeCommandListHostSynchronize(const Api& api, ze_command_list_handle_t list,
                                         std::uint64_t timeout) {
    return after_waiting(api.zeCommandListHostSynchronize(list, timeout));
}

ze_result_t zeFenceHostSynchronize(const Api& api, ze_fence_handle_t fence, std::uint64_t timeout) {
    return after_waiting(api.zeFenceHostSynchronize(fence, timeout));
}

ze_result_t zeEventHostSynchronize(const Api& api, ze_event_handle_t event, std::uint64_t timeout) {
    return after_waiting(api.zeEventHostSynchronize(event, timeout));
}

ze_result_t zeEventPoolCreate(const Api& api, ze_context_handle_t context,
                              const ze_event_pool_desc_t* descriptor, std::uint32_t device_count,
                              ze_device_handle_t* devices, ze_event_pool_handle_t* pool) {
    const ze_result_t result =
        api.zeEventPoolCreate(context, descriptor, device_count, devices, pool);
    constexpr std::uint32_t timestamps =
        ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | pool_flag_mapped_timestamp;
    if (result == ZE_RESULT_SUCCESS && (descriptor->flags & timestamps) != 0) {
        timing::timestamp_pool_created(*pool);
    }
    return result;
}

ze_result_t zeEventPoolDestroy(const Api& api, ze_event_pool_handle_t pool) {
    timing::pool_ending(pool);
    return api.zeEventPoolDestroy(pool);
}

ze_result_t zeEventCreate(const Api& api, ze_event_pool_handle_t pool,
                          const ze_event_desc_t* descriptor, ze_event_handle_t* event) {
    const ze_result_t result = api.zeEventCreate(pool, descriptor, event);
    if (result != ZE_RESULT_SUCCESS) return result;
    raw_handles::note(api, ZEL_HANDLE_EVENT, *event);
    timing::event_created(api, pool, *event);
    return result;
}

ze_result_t zeEventHostReset(const Api& api, ze_event_handle_t event) {
    timing::event_resetting(event);
    return api.zeEventHostReset(event);
}

ze_result_t zeEventDestroy(const Api& api, ze_event_handle_t event) {
    timing::event_ending(event);
    raw_handles::forget(event);
    return api.zeEventDestroy(event);
}

}  // namespace zeshim::hooks
