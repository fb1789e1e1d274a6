#pragma once

#include "shim/kernels/kernel_handle.hpp"
#include "shim/launch/immediate_lists.hpp"
#include "shim/launch/mutable_commands.hpp"
#include "shim/runtime.hpp"
#include "shim/timing/timing.hpp"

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

inline timing::Audience audience_of(const KernelHandle& kernel, const Choice& launched) noexcept {
    timing::Audience audience{kernel.statistics_for(launched), launched.ran, kernel.timed()};
    if (launched.turn) {
        audience.race = launched.search->race();
        audience.turn = *launched.turn;
    }
    if (kernel.traced())
        guarded("naming a build", [&] { audience.traced_build = kernel.build_of(launched); });
    return audience;
}

// Takes one launch of any kind along the general path: appends it on a build that can take it,
// times it if asked, and counts it. `append(kernel, signal_event)` makes the driver's call.
template <typename Append>
ze_result_t route_launch(const Api& api, KernelHandle& kernel, ze_command_list_handle_t list,
                         ze_event_handle_t signal, LaunchDemands demands, Append append) {
    const KernelHandle::Pin pin = kernel.pin();
    demands.mutable_flags = mutable_commands::take(list);
    if (kernel.is_racing()) demands.prospect = timing::prospect_of(list, signal);
    Choice chosen = kernel.choose(api, demands);
    std::optional<timing::Launch> timed;
    // An update of a mutable command could take the timing event away.
    if ((kernel.timed() || chosen.turn) && !demands.mutable_flags) timed.emplace(api, list, signal);
    ze_event_handle_t event = timed ? timed->signal() : signal;

    ze_result_t result = append(chosen.kernel, event);
    if (result != ZE_RESULT_SUCCESS) chosen.forfeit_turn();
    if (may_try_again(result, list) && chosen.kernel != kernel.original()) {
        chosen = {kernel.complete_original(), Ran::fallback, false, chosen.search};
        result = append(chosen.kernel, event);
    }
    if (may_try_again(result, list) && timed && event != signal) {
        timed->cancel();
        result = append(chosen.kernel, signal);
    }
    if (result != ZE_RESULT_SUCCESS) {
        if (demands.mutable_flags) mutable_commands::announce(list, *demands.mutable_flags);
        return result;
    }
    kernel.count(chosen, demands.groups);
    return timed ? timed->finish(audience_of(kernel, chosen)) : ZE_RESULT_SUCCESS;
}

}  // namespace zeshim
