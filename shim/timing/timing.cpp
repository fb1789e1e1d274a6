#include "shim/timing/timing.hpp"

#include "base/clock.hpp"
#include "shim/runtime.hpp"

namespace zeshim::timing {
namespace {

struct Tracked {
    std::unordered_map<ze_command_list_handle_t, std::unique_ptr<ListTimer>> lists;
    std::uint32_t lists_made = 0;
    ApplicationEvents events;

    ListTimer* find(ze_command_list_handle_t list) const {
        const auto found = lists.find(list);
        return found == lists.end() ? nullptr : found->second.get();
    }

    BorrowedEvent* borrowed(ze_event_handle_t event) const {
        const ApplicationEvents::Known* known = events.find(event);
        return known ? known->borrowed.get() : nullptr;
    }

    // An unknown event must stay on its kernel, since the application may read its time.
    bool can_time(const ListTimer& timer, ze_command_list_handle_t list,
                  ze_event_handle_t signal) const {
        const ApplicationEvents::Known* known = events.find(signal);
        return (known || !signal) && timer.can_time(list, known ? &known->kind : nullptr);
    }
};

// Never held around an append, which on a synchronous list waits for the device.
constinit Lock timing_lock;
constinit Tracked* tracked = nullptr;
constinit std::atomic<Ticket> last_ticket = 1;

void log_refusal(const DriverError& error) {
    static constinit std::atomic<bool> logged = false;
    if (logged.exchange(true)) return;
    runtime().log.write(
        log::Note{.reason = "timing_failed", .detail = error.what(), .error_code = error.code});
}

template <typename Action>
void with_tracked(Action action) noexcept {
    if (!runtime().timing || OwnWork::in_progress()) return;
    guarded("timing", [&] {
        Readings readings;
        try {
            const std::lock_guard guard(timing_lock);
            if (!tracked) tracked = std::make_unique<Tracked>().release();
            action(*tracked, readings);
        } catch (const DriverError& error) {
            log_refusal(error);
        }
        for (const Reading& reading : readings) deliver(reading);
    });
}

}  // namespace

TimingProspect prospect_of(ze_command_list_handle_t list, ze_event_handle_t signal) noexcept {
    TimingProspect prospect = TimingProspect::untimed;
    with_tracked([&](Tracked& all, Readings& readings) {
        if (BorrowedEvent* event = all.borrowed(signal)) event->read_if_over(readings);
        ListTimer* timer = all.find(list);
        if (!timer) return;
        timer->collect(readings);
        if (all.can_time(*timer, list, signal))
            prospect = timer->runs_launches_once() ? TimingProspect::timed_once
                                                   : TimingProspect::timed_and_kept;
    });
    return prospect;
}

Launch::Launch(const Api& api, ze_command_list_handle_t list, ze_event_handle_t signal) noexcept
    : api_(api), list_(list), application_signal_(signal) {
    with_tracked([&](Tracked& all, Readings& readings) {
        if (BorrowedEvent* event = all.borrowed(signal)) event->read_if_over(readings);
        ListTimer* timer = all.find(list);
        if (!timer || !all.can_time(*timer, list, signal)) return;
        timer->collect(readings);
        if (all.borrowed(signal)) {
            borrowed_ = all.events.find(signal)->borrowed;
        } else {
            own_ = timer->take();
        }
    });
    // For each execution of a regular list. And without this an in-order list would make the event
    // counter-based, and a query of it would wait for the kernel.
    if (own_ && api.zeCommandListAppendEventReset(list, this->signal()) != ZE_RESULT_SUCCESS) {
        cancel();
    }
}

ze_result_t Launch::pass_signal_on() const noexcept {
    if (!own_ || !application_signal_) return ZE_RESULT_SUCCESS;
    ze_event_handle_t own = signal();
    if (api_.zeCommandListAppendBarrier(list_, application_signal_, 1, &own) == ZE_RESULT_SUCCESS)
        return ZE_RESULT_SUCCESS;
    const ze_result_t waited = api_.zeCommandListAppendWaitOnEvents(list_, 1, &own);
    if (waited != ZE_RESULT_SUCCESS) return waited;
    return api_.zeCommandListAppendSignalEvent(list_, application_signal_);
}

ze_result_t Launch::finish(Audience audience) noexcept {
    const ze_result_t result = pass_signal_on();
    OwnEvent* const own = std::exchange(own_, nullptr);
    with_tracked([&](Tracked& all, Readings& readings) {
        if (ListTimer* timer = all.find(list_)) {
            timer->add({std::move(audience), own, borrowed_}, next_ticket(), readings);
        } else {
            readings.push_back(
                {.audience = std::move(audience), .submitted_ns = nanoseconds_since_epoch()});
        }
    });
    return result;
}

void Launch::cancel() noexcept {
    OwnEvent* const own = std::exchange(own_, nullptr);
    if (!own) return;
    with_tracked([&](Tracked& all, Readings&) {
        if (ListTimer* timer = all.find(list_)) timer->give_back(*own);
    });
}

void list_created(const Api& api, ze_command_list_handle_t list, ze_context_handle_t context,
                  ze_device_handle_t device, ListKind kind) noexcept {
    with_tracked([&](Tracked& all, Readings&) {
        Device& known = find_device(api, device);
        if (known.ticks_per_second == 0) return;
        all.lists[list] = std::make_unique<ListTimer>(api, context, known, kind, ++all.lists_made);
    });
}

void lists_submitted(std::span<const ze_command_list_handle_t> lists) noexcept {
    with_tracked([&](Tracked& all, Readings& readings) {
        for (ze_command_list_handle_t list : lists) {
            if (ListTimer* timer = all.find(list)) timer->submit(readings);
        }
    });
}

void list_reset(ze_command_list_handle_t list) noexcept {
    with_tracked([&](Tracked& all, Readings& readings) {
        if (ListTimer* timer = all.find(list)) timer->reset(readings);
    });
}

ze_result_t destroy_list(const Api& api, ze_command_list_handle_t list) noexcept {
    // Out of the table while the address is still this list's, and alive until the list has gone.
    decltype(Tracked::lists)::node_type timer;
    with_tracked([&](Tracked& all, Readings& readings) {
        timer = all.lists.extract(list);
        if (timer) timer.mapped()->collect(readings);
    });
    const ze_result_t result = api.zeCommandListDestroy(list);
    if (!timer) return result;
    with_tracked([&](Tracked& all, Readings& readings) {
        if (result != ZE_RESULT_SUCCESS) return void(all.lists.insert(std::move(timer)));
        timer.mapped()->reset(readings);
        timer = {};
    });
    return result;
}

void context_ending(ze_context_handle_t context) noexcept {
    with_tracked([&](Tracked& all, Readings& readings) {
        std::erase_if(all.lists, [&](auto& list) {
            const bool ends = list.second->context() == context;
            if (ends) list.second->reset(readings);
            return ends;
        });
    });
}

Ticket next_ticket() noexcept { return ++last_ticket; }

void wait_ended(const void* waited_for, Ticket began) noexcept {
    with_tracked([&](Tracked& all, Readings& readings) {
        for (const auto& [list, timer] : all.lists) {
            if (list == waited_for || timer->device() == waited_for) timer->reach(began);
            timer->collect(readings);
        }
    });
}

void pool_created(ze_event_pool_handle_t pool, EventKind kind) noexcept {
    with_tracked([&](Tracked& all, Readings&) { all.events.add_pool(pool, kind); });
}

void pool_ending(ze_event_pool_handle_t pool) noexcept {
    with_tracked([&](Tracked& all, Readings& readings) { all.events.remove_pool(pool, readings); });
}

void event_created(ze_event_handle_t event, ze_event_pool_handle_t pool) noexcept {
    with_tracked([&](Tracked& all, Readings&) { all.events.add(event, pool); });
}

void event_created(ze_event_handle_t event, EventKind kind) noexcept {
    with_tracked([&](Tracked& all, Readings&) { all.events.add(event, kind); });
}

void event_signalled(ze_event_handle_t event) noexcept {
    with_tracked([&](Tracked& all, Readings& readings) {
        if (BorrowedEvent* borrowed = all.borrowed(event)) borrowed->read_signalled(readings);
    });
}

void event_resetting(ze_event_handle_t event) noexcept {
    with_tracked([&](Tracked& all, Readings& readings) {
        if (const ApplicationEvents::Known* known = all.events.find(event))
            known->release(readings);
    });
}

void event_reused(ze_event_handle_t event) noexcept {
    with_tracked([&](Tracked& all, Readings& readings) {
        if (BorrowedEvent* borrowed = all.borrowed(event)) borrowed->read_if_over(readings);
    });
}

void event_ending(ze_event_handle_t event) noexcept {
    with_tracked([&](Tracked& all, Readings& readings) { all.events.remove(event, readings); });
}

}  // namespace zeshim::timing
