#include "shim/hooks/by_address.hpp"

#include <array>
#include <utility>

#include "shim/driver/raw_handles.hpp"
#include "shim/hooks/hooks.hpp"

namespace zeshim::hooks {
namespace {

// A function has no room for its driver, so each driver that asks gets a set of its own.
struct Offer {
    std::atomic<const void*> driver = nullptr;
    Api real;
};
constinit std::array<Offer, 4> offers;

template <std::size_t Number, auto Hook, typename... Parameters>
ze_result_t enter(Parameters... arguments) {
    return Hook(offers[Number].real, arguments...);
}

template <auto Hook, typename... Parameters, std::size_t... Numbers>
void* entry(std::size_t number, std::index_sequence<Numbers...> /*all*/) {
    const std::array entries{&enter<Numbers, Hook, Parameters...>...};
    return reinterpret_cast<void*>(entries.at(number));
}

template <auto Hook, typename... Parameters>
void* offer(const void* driver, Function<ze_result_t(Parameters...)> Api::*member, void* real) {
    for (std::size_t number = 0; number < offers.size(); ++number) {
        const void* holder = nullptr;
        if (offers[number].driver.compare_exchange_strong(holder, driver) || holder == driver) {
            (offers[number].real.*member).bind(real);
            return entry<Hook, Parameters...>(number, std::make_index_sequence<offers.size()>());
        }
    }
    mutable_commands::lose_track();
    return real;
}

// The first form of the driver's extension, whose events have no timestamps.
ze_result_t create_plain_counter_event(const Api& api, ze_context_handle_t context,
                                       ze_device_handle_t device, std::uint64_t* device_counter,
                                       std::uint64_t* host_counter, std::uint64_t value,
                                       const ze_event_desc_t* descriptor,
                                       ze_event_handle_t* event) {
    const ze_result_t result = api.zexCounterBasedEventCreate(
        context, device, device_counter, host_counter, value, descriptor, event);
    if (result == ZE_RESULT_SUCCESS && !device_counter && !descriptor->pNext)
        timing::event_created(*event, {.is_counter_based = true});
    return result;
}

// A variable of a list's takes the place of a kernel's argument or group size, in the original
// alone.
ze_result_t zexKernelSetArgumentVariable(const Api& api, ze_kernel_handle_t kernel,
                                         std::uint32_t index, ListVariable* variable) {
    keep_to_original(raw_handles::wrapped(kernel), "an argument is a variable of a list's");
    return api.zexKernelSetArgumentVariable(kernel, index, variable);
}

ze_result_t zexKernelSetVariableGroupSize(const Api& api, ze_kernel_handle_t kernel,
                                          ListVariable* variable) {
    keep_to_original(raw_handles::wrapped(kernel), "its group size is a variable of a list's");
    return api.zexKernelSetVariableGroupSize(kernel, variable);
}

// The launch can be changed afterwards in ways that the shim does not see, so it runs the original.
ze_result_t zexCommandListAppendVariableLaunchKernel(const Api& api, ze_command_list_handle_t list,
                                                     ze_kernel_handle_t kernel,
                                                     ListVariable* groups, ze_event_handle_t signal,
                                                     std::uint32_t wait_count,
                                                     ze_event_handle_t* waits) {
    KernelHandle* state = kernels.find(raw_handles::wrapped(kernel));
    const KernelHandle::Pin pin = state ? state->pin() : nullptr;
    const Choice original =
        state ? state->choose(state->module().api, {.original_only = true}) : Choice{};
    const ze_result_t result = api.zexCommandListAppendVariableLaunchKernel(
        list, kernel, groups, signal, wait_count, waits);
    if (result != ZE_RESULT_SUCCESS) return result;
    mutable_commands::take(raw_handles::wrapped(list));
    if (state) state->count(original);
    return result;
}

}  // namespace

void* hook_by_address(const void* driver, std::string_view name, void* real) noexcept {
#define ZESHIM_OFFER(call) \
    if (name == #call) return offer<call>(driver, &Api::call, real);
    ZESHIM_OFFER(zeCommandListGetNextCommandIdExp)
    ZESHIM_OFFER(zeCommandListGetNextCommandIdWithKernelsExp)
    ZESHIM_OFFER(zeCommandListUpdateMutableCommandKernelsExp)
    ZESHIM_OFFER(zexKernelSetArgumentVariable)
    ZESHIM_OFFER(zexKernelSetVariableGroupSize)
    ZESHIM_OFFER(zexCommandListAppendVariableLaunchKernel)
#undef ZESHIM_OFFER
    // They give the driver's own handles, which a loader that wraps would not take.
    if (!runtime().timing || raw_handles::in_use) return real;
    if (name == "zexCounterBasedEventCreate2")
        return offer<zeEventCounterBasedCreate>(driver, &Api::zeEventCounterBasedCreate, real);
    if (name == "zexCounterBasedEventCreate")
        return offer<create_plain_counter_event>(driver, &Api::zexCounterBasedEventCreate, real);
    return real;
}

}  // namespace zeshim::hooks
