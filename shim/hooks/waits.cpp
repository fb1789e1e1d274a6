// The application's waits for the device, after which launches' times can be read.
#include "engine/host.hpp"
#include "shim/hooks/hooks.hpp"
#include "shim/timing/timing.hpp"

namespace zeshim::hooks {
namespace {

template <typename Wait>
ze_result_t waited(const char* call, const void* handle, std::uint64_t timeout, Wait wait) {
    if (!runtime().timing) return wait();
    const std::uint64_t start_ns = nanoseconds_since_epoch();
    const timing::Ticket began = timing::next_ticket();
    const ze_result_t result = wait();
    if (runtime().traces_launches && timeout != 0) {
        guarded("recording a wait",
                [&] { runtime().timeline.add(engine::span_since(start_ns, "synchronize", call)); });
    }
    if (result == ZE_RESULT_SUCCESS) timing::wait_ended(handle, began);
    return result;
}

}  // namespace

ze_result_t zeDeviceSynchronize(const Api& api, ze_device_handle_t device) {
    return waited(__func__, device, UINT64_MAX, [&] { return api.zeDeviceSynchronize(device); });
}

ze_result_t zeCommandQueueSynchronize(const Api& api, ze_command_queue_handle_t queue,
                                      std::uint64_t timeout) {
    return waited(__func__, queue, timeout,
                  [&] { return api.zeCommandQueueSynchronize(queue, timeout); });
}

ze_result_t zeCommandListHostSynchronize(const Api& api, ze_command_list_handle_t list,
                                         std::uint64_t timeout) {
    return waited(__func__, list, timeout,
                  [&] { return api.zeCommandListHostSynchronize(list, timeout); });
}

ze_result_t zeFenceHostSynchronize(const Api& api, ze_fence_handle_t fence, std::uint64_t timeout) {
    return waited(__func__, fence, timeout,
                  [&] { return api.zeFenceHostSynchronize(fence, timeout); });
}

ze_result_t zeEventHostSynchronize(const Api& api, ze_event_handle_t event, std::uint64_t timeout) {
    const ze_result_t result = waited(__func__, event, timeout,
                                      [&] { return api.zeEventHostSynchronize(event, timeout); });
    if (result == ZE_RESULT_SUCCESS) timing::event_signalled(event);
    return result;
}

}  // namespace zeshim::hooks
