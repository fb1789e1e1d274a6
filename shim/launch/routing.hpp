#pragma once

#include "shim/kernels/kernel_state.hpp"
#include "shim/launch/immediate_lists.hpp"
#include "shim/launch/mutable_commands.hpp"
#include "shim/launch/timing.hpp"

namespace zeshim {

// A refused call has appended nothing, so it can be made again as the application meant it. But an
// immediate list that runs out of memory may have failed to submit what it has encoded.
inline bool may_try_again(ze_result_t result, ze_command_list_handle_t list) {
    if (result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ||
        result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY) {
        return !immediate_lists::contains(list);
    }
    return result != ZE_RESULT_SUCCESS && result != ZE_RESULT_ERROR_DEVICE_LOST;
}

// The general path, for one launch of any kind: on the build that fits, timed if asked, and
// counted. `append(kernel, signal_event)` makes the driver's call.
template <typename Append>
ze_result_t route_launch(const Api& api, KernelState& kernel, ze_command_list_handle_t list,
                         ze_event_handle_t signal, LaunchDemands demands, Append append) {
    demands.mutable_flags = mutable_commands::take(list);
    Choice chosen = kernel.choose(api, demands);
    // An update of a mutable command could take the timing event away.
    const bool timed = kernel.timed() && !demands.mutable_flags;
    timing::Launch stopwatch(timed ? list : nullptr, kernel.statistics_for(chosen), signal);

    ze_result_t result = append(chosen.kernel, stopwatch.signal());
    if (may_try_again(result, list) && chosen.kernel != kernel.original()) {
        chosen = {kernel.complete_original(), Ran::fallback, false, chosen.counted_by};
        result = append(chosen.kernel, stopwatch.signal());
    }
    if (may_try_again(result, list) && stopwatch.signal() != signal) {
        stopwatch.cancel();
        result = append(chosen.kernel, signal);
    }
    if (result != ZE_RESULT_SUCCESS) {
        if (demands.mutable_flags) mutable_commands::announce(list, *demands.mutable_flags);
        return result;
    }
    kernel.count(chosen);
    return stopwatch.finish();
}

}  // namespace zeshim
