#pragma once

#include <unordered_map>
#include <unordered_set>

#include "shim/timing/stopwatch.hpp"

namespace zeshim::timing {

// A number that orders appends and waits across all lists.
using Ticket = std::uint64_t;

struct EventKind {
    bool has_timestamps = false;
    // A counter-based event may be reused or destroyed while its launch runs.
    bool is_counter_based = false;
};

// One of the application's timestamp events. It stays on its launch, and the shim reads it too.
//
// Querying the event is safe only in a call in which the application hands it over, and only once
// its launch is over. Before that the driver may wait for the kernel, or keep taking an old signal
// for the new one; outside such a call another thread may be reusing the event.
class BorrowedEvent {
public:
    using CounterQuery = decltype(zexEventGetDeviceAddress)*;

    // A launch's place on an immediate list.
    struct Place {
        Ticket ticket = 0;
        std::shared_ptr<Ticket> list_has_reached;  // null unless the list runs in order
        CounterQuery query_counter = nullptr;
    };

    explicit BorrowedEvent(ze_event_handle_t event) : stopwatch_(event) {}

    void arm(Reading execution, Place place, Readings& readings);
    // Reads the event, which the application knows to be signalled.
    void read_signalled(Readings& readings);
    // Reads the event if its launch is over, before the event is reused or destroyed.
    void read_if_over(Readings& readings);

private:
    // Returns a value that changes once another command has been given the event.
    std::array<std::uint64_t, 2> counter() const;

    Stopwatch stopwatch_;
    Place place_;
    std::array<std::uint64_t, 2> counter_{};
};

// The events whose creation the shim has seen. An unknown event may have timestamps too.
class ApplicationEvents {
public:
    struct Known {
        EventKind kind;
        ze_event_pool_handle_t pool = nullptr;
        std::shared_ptr<BorrowedEvent> borrowed;  // null unless the event has timestamps

        // Takes a last reading before the application resets or destroys the event.
        void release(Readings& readings) const;
    };

    const Known* find(ze_event_handle_t event) const;

    void add_pool(ze_event_pool_handle_t pool, EventKind kind) { pools_[pool] = {kind}; }
    // Removes the pool's events too, since the driver lets a pool be destroyed before its events.
    void remove_pool(ze_event_pool_handle_t pool, Readings& readings);
    void add(ze_event_handle_t event, ze_event_pool_handle_t pool);
    void add(ze_event_handle_t event, EventKind kind);
    void remove(ze_event_handle_t event, Readings& readings);

private:
    struct Pool {
        EventKind kind;
        std::unordered_set<ze_event_handle_t> events;
    };

    std::unordered_map<ze_event_pool_handle_t, Pool> pools_;
    std::unordered_map<ze_event_handle_t, Known> events_;
};

}  // namespace zeshim::timing
