#include "shim/hooks/by_address.hpp"

#include <array>
#include <utility>

#include "shim/hooks/hooks.hpp"

namespace zeshim::hooks {
namespace {

// A function has no room for its driver, so each driver that asks gets a set of its own.
struct Offer {
    std::atomic<ze_driver_handle_t> driver = nullptr;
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
void* offer(ze_driver_handle_t driver, Function<ze_result_t(Parameters...)> Api::*member,
            void* real) {
    for (std::size_t number = 0; number < offers.size(); ++number) {
        ze_driver_handle_t holder = nullptr;
        if (offers[number].driver.compare_exchange_strong(holder, driver) || holder == driver) {
            (offers[number].real.*member).bind(real);
            return entry<Hook, Parameters...>(number, std::make_index_sequence<offers.size()>());
        }
    }
    mutable_commands::lose_track();
    return real;
}

}  // namespace

void* hook_by_address(ze_driver_handle_t driver, std::string_view name, void* real) noexcept {
#define ZESHIM_OFFER(call) \
    if (name == #call) return offer<call>(driver, &Api::call, real);
    ZESHIM_OFFER(zeCommandListGetNextCommandIdExp)
    ZESHIM_OFFER(zeCommandListGetNextCommandIdWithKernelsExp)
    ZESHIM_OFFER(zeCommandListUpdateMutableCommandKernelsExp)
#undef ZESHIM_OFFER
    return real;
}

}  // namespace zeshim::hooks
