#pragma once

#include <span>

#include "shim/kernels/timing_prospect.hpp"
#include "shim/timing/list_timer.hpp"

// Measures each launch's device time with kernel timestamp events. Nothing here ever waits for the
// device: results are picked up when the application launches, synchronises, resets or destroys.
namespace zeshim::timing {

// Returns whether and how a launch on this list can be timed, and picks up the list's results.
TimingProspect prospect_of(ze_command_list_handle_t list, ze_event_handle_t signal) noexcept;

// Brackets the driver's call of one launch.
class Launch {
public:
    Launch(const Api& api, ze_command_list_handle_t list, ze_event_handle_t signal) noexcept;
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;
    ~Launch() { cancel(); }

    // Returns the event that the launch is to signal.
    ze_event_handle_t signal() const { return own_ ? own_->event.get() : application_signal_; }

    // Passes the launch's completion on to the application's event. The launch must have been
    // appended by now.
    ze_result_t finish(Audience audience) noexcept;
    // Gives the shim's event back, so that the launch goes on untimed.
    void cancel() noexcept;

private:
    ze_result_t pass_signal_on() const noexcept;

    const Api& api_;
    ze_command_list_handle_t list_;
    ze_event_handle_t application_signal_;
    OwnEvent* own_ = nullptr;
    std::weak_ptr<BorrowedEvent> borrowed_;
};

// These functions return at once unless the configuration may have a launch timed.
void list_created(const Api& api, ze_command_list_handle_t list, ze_context_handle_t context,
                  ze_device_handle_t device, ListKind kind) noexcept;
void lists_submitted(std::span<const ze_command_list_handle_t> lists) noexcept;
void list_reset(ze_command_list_handle_t list) noexcept;
void context_ending(ze_context_handle_t context) noexcept;

// Calls zeCommandListDestroy, and then destroys the shim's events for the list.
ze_result_t destroy_list(const Api& api, ze_command_list_handle_t list) noexcept;

// Take a ticket before a wait. The wait's end then shows that launches before the ticket are over.
Ticket next_ticket() noexcept;
// `waited_for` is the handle of a list, a device or anything else.
void wait_ended(const void* waited_for, Ticket began) noexcept;

void pool_created(ze_event_pool_handle_t pool, EventKind kind) noexcept;
void pool_ending(ze_event_pool_handle_t pool) noexcept;
void event_created(ze_event_handle_t event, ze_event_pool_handle_t pool) noexcept;
void event_created(ze_event_handle_t event, EventKind kind) noexcept;
// The application has waited for the event, or has read it.
void event_signalled(ze_event_handle_t event) noexcept;
// The host is about to reset the event.
void event_resetting(ze_event_handle_t event) noexcept;
// A command that resets the event is about to be appended.
void event_reused(ze_event_handle_t event) noexcept;
void event_ending(ze_event_handle_t event) noexcept;

}  // namespace zeshim::timing
