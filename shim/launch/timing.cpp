#include "shim/launch/timing.hpp"

#include <unordered_map>
#include <unordered_set>

#include "shim/launch/list_timer.hpp"
#include "shim/runtime/runtime.hpp"

namespace zeshim::timing {
namespace {

struct Tracked {
    std::unordered_map<ze_command_list_handle_t, std::shared_ptr<ListTimer>> lists;
    std::unordered_set<ze_event_pool_handle_t> timestamp_pools;
    std::unordered_map<ze_event_handle_t, std::shared_ptr<Stopwatch>> timestamp_events;

    ListTimer* find(ze_command_list_handle_t list) const {
        const auto found = lists.find(list);
        return found == lists.end() ? nullptr : found->second.get();
    }
};

// Never held around an append, which on a synchronous list waits for the device.
constinit Lock timing_lock;
constinit Tracked* tracked = nullptr;

template <typename Action>
void with_tracked(Action action) noexcept {
    if (!runtime().timing || OwnWork::in_progress()) return;
    guarded("timing", [&] {
        const std::lock_guard guard(timing_lock);
        if (!tracked) tracked = std::make_unique<Tracked>().release();
        try {
            action(*tracked);
        } catch (const DriverError& error) {
            static constinit std::atomic<bool> logged = false;
            if (logged.exchange(true)) return;
            runtime().log.write(log::Note{.level = "warning",
                                          .reason = "timing_failed",
                                          .detail = error.what(),
                                          .error_code = error.code});
        }
    });
}

void read_last(Stopwatch& stopwatch) noexcept {
    stopwatch.read();
    stopwatch.event = nullptr;
}

}  // namespace

void Launch::start() noexcept {
    with_tracked([&](Tracked& all) {
        ListTimer* timer = all.find(list_);
        if (!timer || timer->is_capturing(list_)) return;
        // The application reads this event's time too, so it stays on the kernel.
        const auto borrowed = all.timestamp_events.find(application_signal_);
        if (borrowed != all.timestamp_events.end()) {
            borrowed->second->read();
            stopwatch_ = borrowed->second;
            return;
        }
        stopwatch_ = timer->take();
    });
    if (!stopwatch_) return;
    signal_ = stopwatch_->event;
    // In the list, not from the host: a barrier or an earlier execution may still need the signal.
    // Before its first use too, or an in-order list makes it counter-based, and a query then waits.
    if (stopwatch_->owned &&
        stopwatch_->api->zeCommandListAppendEventReset(list_, signal_) != ZE_RESULT_SUCCESS) {
        give_back();
    }
}

ze_result_t Launch::commit() noexcept {
    const Api& api = *stopwatch_->api;
    const std::shared_ptr<Stopwatch> stopwatch = std::move(stopwatch_);
    with_tracked([&](Tracked& all) {
        if (ListTimer* timer = all.find(list_)) timer->add(stopwatch, statistics_);
    });
    if (!application_signal_ || application_signal_ == signal_) return ZE_RESULT_SUCCESS;

    if (api.zeCommandListAppendBarrier(list_, application_signal_, 1, &signal_) ==
        ZE_RESULT_SUCCESS) {
        return ZE_RESULT_SUCCESS;
    }
    const ze_result_t waited = api.zeCommandListAppendWaitOnEvents(list_, 1, &signal_);
    if (waited != ZE_RESULT_SUCCESS) return waited;
    return api.zeCommandListAppendSignalEvent(list_, application_signal_);
}

void Launch::give_back() noexcept {
    with_tracked([&](Tracked& all) {
        if (ListTimer* timer = all.find(list_)) timer->give_back(stopwatch_);
    });
    stopwatch_.reset();
    signal_ = application_signal_;
}

void list_created(const Api& api, ze_command_list_handle_t list, ze_context_handle_t context,
                  ze_device_handle_t device, bool immediate) noexcept {
    with_tracked([&](Tracked& all) {
        Device& known = find_device(api, device);
        if (known.ticks_per_second == 0) return;
        all.lists[list] = std::make_shared<ListTimer>(api, context, known, immediate);
    });
}

void lists_submitted(std::span<const ze_command_list_handle_t> lists) noexcept {
    with_tracked([&](Tracked& all) {
        for (ze_command_list_handle_t list : lists) {
            if (ListTimer* timer = all.find(list)) timer->submit();
        }
    });
}

void list_reset(ze_command_list_handle_t list) noexcept {
    with_tracked([&](Tracked& all) {
        if (ListTimer* timer = all.find(list)) timer->reset();
    });
}

ze_result_t destroy_list(const Api& api, ze_command_list_handle_t list) noexcept {
    // Out of the table while the address is still this list's, and alive until the list has gone.
    decltype(Tracked::lists)::node_type timer;
    with_tracked([&](Tracked& all) { timer = all.lists.extract(list); });
    const ze_result_t result = api.zeCommandListDestroy(list);
    if (!timer) return result;
    with_tracked([&](Tracked& all) {
        if (result != ZE_RESULT_SUCCESS) all.lists.insert(std::move(timer));
        timer = {};
    });
    return result;
}

void context_ending(ze_context_handle_t context) noexcept {
    with_tracked([&](Tracked& all) {
        std::erase_if(all.lists, [&](auto& list) { return list.second->context() == context; });
    });
}

void collect() noexcept {
    with_tracked([](Tracked& all) {
        for (const auto& [list, timer] : all.lists) timer->collect();
    });
}

void timestamp_pool_created(ze_event_pool_handle_t pool) noexcept {
    with_tracked([&](Tracked& all) { all.timestamp_pools.insert(pool); });
}

void pool_ending(ze_event_pool_handle_t pool) noexcept {
    with_tracked([&](Tracked& all) {
        if (all.timestamp_pools.erase(pool) == 0) return;
        // The driver lets a pool take its events with it.
        std::erase_if(all.timestamp_events, [&](const auto& event) {
            if (event.second->pool != pool) return false;
            read_last(*event.second);
            return true;
        });
    });
}

void event_created(const Api& api, ze_event_pool_handle_t pool, ze_event_handle_t event) noexcept {
    with_tracked([&](Tracked& all) {
        all.timestamp_events.erase(event);
        if (!all.timestamp_pools.contains(pool)) return;
        all.timestamp_events[event] =
            std::make_shared<Stopwatch>(Stopwatch{.api = &api, .event = event, .pool = pool});
    });
}

void event_resetting(ze_event_handle_t event) noexcept {
    with_tracked([&](Tracked& all) {
        const auto found = all.timestamp_events.find(event);
        if (found != all.timestamp_events.end()) found->second->read();
    });
}

void event_ending(ze_event_handle_t event) noexcept {
    with_tracked([&](Tracked& all) {
        const auto found = all.timestamp_events.extract(event);
        if (found) read_last(*found.mapped());
    });
}

}  // namespace zeshim::timing
