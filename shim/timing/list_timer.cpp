#include "shim/timing/list_timer.hpp"

#include "base/clock.hpp"
#include "shim/driver/raw_handles.hpp"
#include "shim/runtime.hpp"

namespace zeshim::timing {
namespace {

constexpr std::uint32_t events_per_pool = 64;
constexpr std::size_t max_events = 16384;

}  // namespace

ListTimer::ListTimer(const Api& api, ze_context_handle_t context, Device& device, ListKind kind,
                     std::uint32_t number)
    : api_(api), context_(context), device_(device), kind_(kind), number_(number) {
    query_capture_.bind(device.driver->extension(api, "zeCommandListIsGraphCaptureEnabledExp"));
    query_counter_.bind(device.driver->extension(api, "zexEventGetDeviceAddress"));
}

ListTimer::~ListTimer() {
    for (const OwnEvent& each : own_) raw_handles::forget(each.event.get());
}

bool ListTimer::can_time(ze_command_list_handle_t list, const EventKind* signal) const {
    // The driver has one state for such an event, and no execution of a list to go with it.
    if (signal && signal->is_counter_based && !kind_.is_immediate) return false;
    // A command graph could outlive the list's events.
    return static_cast<std::uint32_t>(query_capture_(raw_handles::raw(list))) != result_capturing;
}

OwnEvent* ListTimer::take() {
    // Until a later launch is over, a barrier may still be waiting for the last signal.
    if (!idle_.empty() && idle_.front()->last_use < *reached_) {
        OwnEvent* const rested = idle_.front();
        // The driver would take the last signal for this launch's, and then wait for its time.
        check(api_.zeEventHostReset(rested->event.get()), "zeEventHostReset");
        idle_.pop_front();
        return rested;
    }
    if (own_.size() >= max_events) return nullptr;

    if (own_.size() == pools_.size() * events_per_pool) {
        const ze_event_pool_desc_t descriptor{
            .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            .flags = ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
            .count = events_per_pool};
        ze_event_pool_handle_t pool = nullptr;
        check(api_.zeEventPoolCreate(context_, &descriptor, 1, &device_.handle, &pool),
              "zeEventPoolCreate");
        pools_.push_back(own(pool, api_.zeEventPoolDestroy));
    }
    const ze_event_desc_t descriptor{
        .stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
        .index = static_cast<std::uint32_t>(own_.size() % events_per_pool),
        .signal = ZE_EVENT_SCOPE_FLAG_HOST,
        .wait = ZE_EVENT_SCOPE_FLAG_HOST};
    ze_event_handle_t event = nullptr;
    check(api_.zeEventCreate(pools_.back().get(), &descriptor, &event), "zeEventCreate");
    own_.push_back({Stopwatch(event), own(event, api_.zeEventDestroy)});
    raw_handles::note(api_, ZEL_HANDLE_EVENT, event);
    return &own_.back();
}

void ListTimer::arm(Launch& launch, Ticket ticket, Readings& readings) {
    Reading execution{launch.audience, &api_, &device_, number_, nanoseconds_since_epoch()};
    launch.audience.race.reset();  // it counts one execution
    if (const std::shared_ptr<BorrowedEvent> borrowed = launch.borrowed.lock()) {
        BorrowedEvent::Place place;
        if (kind_.is_immediate && kind_.is_in_order)
            place = {ticket, reached_, query_counter_.pointer()};
        borrowed->arm(std::move(execution), std::move(place), readings);
    } else if (launch.own) {
        if (!launch.own->stopwatch.is_armed()) running_.push_back(launch.own);
        launch.own->last_use = ticket;
        launch.own->stopwatch.arm_again(std::move(execution), readings);
    } else {
        readings.push_back(std::move(execution));
    }
}

void ListTimer::add(Launch launch, Ticket ticket, Readings& readings) {
    if (kind_.is_immediate) return arm(launch, ticket, readings);
    if (launch.own || recorded_.size() < 2 * max_events) recorded_.push_back(std::move(launch));
}

void ListTimer::submit(Readings& readings) {
    collect(readings);
    ++submissions_;
    for (Launch& launch : recorded_) arm(launch, 0, readings);
}

void ListTimer::collect(Readings& readings) {
    // An immediate list may hold thousands, which end roughly in order.
    constexpr std::size_t look_ahead = 8;
    std::size_t unread = 0;
    while (unread < running_.size() && (unread < look_ahead || !kind_.is_immediate)) {
        OwnEvent& event = *running_[unread];
        event.stopwatch.read(readings);
        if (event.stopwatch.is_armed()) {
            ++unread;
            continue;
        }
        running_.erase(running_.begin() + static_cast<std::ptrdiff_t>(unread));
        // In the no-GPU mode nothing tells when a launch is over.
        if (!runtime().simulated) reach(event.last_use);
        if (kind_.is_immediate) give_back(event);
    }
}

void ListTimer::reset(Readings& readings) {
    collect(readings);
    for (OwnEvent* event : running_) event->stopwatch.disarm(readings);
    running_.clear();
    idle_.clear();
    for (OwnEvent& event : own_) {
        event.last_use = 0;
        give_back(event);
    }
    for (Launch& launch : recorded_) {
        if (launch.audience.race)
            readings.push_back({{.race = launch.audience.race, .turn = launch.audience.turn}});
    }
    recorded_.clear();
    if (submissions_ > 0) ran_once_before_reset_ = std::exchange(submissions_, 0) == 1;
}

}  // namespace zeshim::timing
