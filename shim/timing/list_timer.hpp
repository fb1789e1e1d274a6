#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "shim/timing/application_events.hpp"

namespace zeshim::timing {

struct ListKind {
    bool is_immediate = false;
    bool is_in_order = false;
};

// A timestamp event of the shim's own. It is never counter-based, so it can be read at any time.
struct OwnEvent {
    Stopwatch stopwatch;
    Owned<ze_event_handle_t> event;
    Ticket last_use = 0;
};

// The timed launches of one command list, and the shim's events for them.
class ListTimer {
public:
    ListTimer(const Api& api, ze_context_handle_t context, Device& device, ListKind kind,
              std::uint32_t number);
    ListTimer(const ListTimer&) = delete;
    ListTimer& operator=(const ListTimer&) = delete;
    ~ListTimer();

    ze_context_handle_t context() const { return context_; }
    ze_device_handle_t device() const { return device_.handle; }
    // Returns whether a launch that signals this kind of event can be timed. Null means no event.
    bool can_time(ze_command_list_handle_t list, const EventKind* signal) const;
    // Returns whether the list is immediate, or was executed just once before it was last reset.
    bool runs_launches_once() const { return kind_.is_immediate || ran_once_before_reset_; }

    // Returns a free event, or null if too many launches are waiting. Throws DriverError.
    OwnEvent* take();
    void give_back(OwnEvent& event) { idle_.push_back(&event); }

    // An appended launch, and the event that will hold its time, if it has one.
    struct Launch {
        Audience audience;
        OwnEvent* own = nullptr;
        std::weak_ptr<BorrowedEvent> borrowed;
    };
    void add(Launch launch, Ticket ticket, Readings& readings);
    void submit(Readings& readings);
    // Records that everything appended before this ticket has ended.
    void reach(Ticket ticket) { *reached_ = std::max(*reached_, ticket); }
    void collect(Readings& readings);
    void reset(Readings& readings);

private:
    void arm(Launch& launch, Ticket ticket, Readings& readings);

    const Api& api_;
    ze_context_handle_t context_;
    Device& device_;
    const ListKind kind_;
    const std::uint32_t number_;
    Function<decltype(zeCommandListIsGraphCaptureEnabledExp)> query_capture_;
    Function<decltype(zexEventGetDeviceAddress)> query_counter_;

    // The latest ticket whose launch has ended, or with which a finished wait began.
    const std::shared_ptr<Ticket> reached_ = std::make_shared<Ticket>(1);
    std::uint64_t submissions_ = 0;
    bool ran_once_before_reset_ = false;

    std::vector<Owned<ze_event_pool_handle_t>> pools_;
    std::deque<OwnEvent> own_;
    std::deque<OwnEvent*> idle_;
    std::deque<OwnEvent*> running_;  // the armed events, oldest first
    std::vector<Launch> recorded_;   // the launches of a regular list
};

}  // namespace zeshim::timing
