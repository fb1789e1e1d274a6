#include "shim/timing/application_events.hpp"

#include <algorithm>

#include "shim/driver/raw_handles.hpp"

namespace zeshim::timing {

std::array<std::uint64_t, 2> BorrowedEvent::counter() const {
    std::uint64_t value = 0;
    std::uint64_t address = 0;
    if (place_.query_counter)
        place_.query_counter(raw_handles::raw(stopwatch_.event()), &value, &address);
    return {value, address};
}

void BorrowedEvent::arm(Reading execution, Place place, Readings& readings) {
    place_ = std::move(place);
    counter_ = counter();
    stopwatch_.arm(std::move(execution), readings);
}

void BorrowedEvent::read_signalled(Readings& readings) {
    if (stopwatch_.is_armed() && counter() == counter_) {
        stopwatch_.read(readings);
        const std::shared_ptr<Ticket>& reached = place_.list_has_reached;
        if (reached && !stopwatch_.is_armed()) *reached = std::max(*reached, place_.ticket);
    }
    stopwatch_.disarm(readings);
}

void BorrowedEvent::read_if_over(Readings& readings) {
    if (place_.list_has_reached && *place_.list_has_reached >= place_.ticket)
        read_signalled(readings);
    stopwatch_.disarm(readings);
}

void ApplicationEvents::Known::release(Readings& readings) const {
    if (!borrowed) return;
    kind.is_counter_based ? borrowed->read_if_over(readings) : borrowed->read_signalled(readings);
}

const ApplicationEvents::Known* ApplicationEvents::find(ze_event_handle_t event) const {
    const auto found = events_.find(event);
    return found == events_.end() ? nullptr : &found->second;
}

void ApplicationEvents::remove_pool(ze_event_pool_handle_t pool, Readings& readings) {
    const auto removed = pools_.extract(pool);
    if (!removed) return;
    for (ze_event_handle_t event : removed.mapped().events) remove(event, readings);
}

void ApplicationEvents::add(ze_event_handle_t event, ze_event_pool_handle_t pool) {
    events_.erase(event);
    const auto found = pools_.find(pool);
    if (found == pools_.end()) return;
    found->second.events.insert(event);
    add(event, found->second.kind);
    events_.at(event).pool = pool;
}

void ApplicationEvents::add(ze_event_handle_t event, EventKind kind) {
    Known known{kind};
    if (kind.has_timestamps) known.borrowed = std::make_shared<BorrowedEvent>(event);
    events_.insert_or_assign(event, std::move(known));
}

void ApplicationEvents::remove(ze_event_handle_t event, Readings& readings) {
    const auto removed = events_.extract(event);
    if (!removed) return;
    const Known& known = removed.mapped();
    if (const auto pool = pools_.find(known.pool); pool != pools_.end())
        pool->second.events.erase(event);
    known.release(readings);
}

}  // namespace zeshim::timing
