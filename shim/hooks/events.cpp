// Hooks that only keep the books on events: for timing and wrapped handles.
#include "shim/driver/raw_handles.hpp"
#include "shim/hooks/hooks.hpp"
#include "shim/timing/timing.hpp"

namespace zeshim::hooks {

ze_result_t zeEventPoolCreate(const Api& api, ze_context_handle_t context,
                              const ze_event_pool_desc_t* descriptor, std::uint32_t device_count,
                              ze_device_handle_t* devices, ze_event_pool_handle_t* pool) {
    const ze_result_t result =
        api.zeEventPoolCreate(context, descriptor, device_count, devices, pool);
    if (result != ZE_RESULT_SUCCESS) return result;
    constexpr std::uint32_t timestamps =
        ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | pool_flag_mapped_timestamp;
    void* const extensions = const_cast<void*>(descriptor->pNext);
    timing::pool_created(
        *pool,
        {.has_timestamps = (descriptor->flags & timestamps) != 0,
         .is_counter_based = find_extension(extensions, stype_counter_based_pool) != nullptr});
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
    timing::event_created(*event, pool);
    return result;
}

// An extension can give the event a counter of the application's, which a barrier must not move.
ze_result_t zeEventCounterBasedCreate(const Api& api, ze_context_handle_t context,
                                      ze_device_handle_t device,
                                      const CounterEventDescriptor* descriptor,
                                      ze_event_handle_t* event) {
    const ze_result_t result = api.zeEventCounterBasedCreate(context, device, descriptor, event);
    if (result != ZE_RESULT_SUCCESS) return result;
    raw_handles::note(api, ZEL_HANDLE_EVENT, *event);
    if (descriptor && descriptor->next) return result;
    const bool has_timestamps = descriptor && (descriptor->flags & counter_event_timestamps) != 0;
    timing::event_created(*event, {has_timestamps, true});
    return result;
}

ze_result_t zeEventQueryKernelTimestamp(const Api& api, ze_event_handle_t event,
                                        ze_kernel_timestamp_result_t* time) {
    const ze_result_t result = api.zeEventQueryKernelTimestamp(event, time);
    if (result == ZE_RESULT_SUCCESS) timing::event_signalled(event);
    return result;
}

ze_result_t zeEventHostReset(const Api& api, ze_event_handle_t event) {
    timing::event_resetting(event);
    return api.zeEventHostReset(event);
}

ze_result_t zeCommandListAppendEventReset(const Api& api, ze_command_list_handle_t list,
                                          ze_event_handle_t event) {
    timing::event_reused(event);
    return api.zeCommandListAppendEventReset(list, event);
}

ze_result_t zeEventDestroy(const Api& api, ze_event_handle_t event) {
    timing::event_ending(event);
    raw_handles::forget(event);
    return api.zeEventDestroy(event);
}

}  // namespace zeshim::hooks
