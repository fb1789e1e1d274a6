#pragma once

#include <span>

#include "shim/timing/list_timer.hpp"

// Device time for each launch, from kernel timestamp events. Nothing here ever waits for the
// device: results are picked up when the application launches, synchronises, resets or destroys.
namespace zeshim::timing {

enum class Prospect : std::uint8_t {
    untimed,
    timed_once,
    timed_and_kept,  // in a list that may be replayed, with whatever build it has now
};

// Says what would become of this launch. It also picks up the list's results.
Prospect prospect_of(ze_command_list_handle_t list, ze_event_handle_t signal) noexcept;

// Brackets the driver's call of one launch.
class Launch {
public:
    Launch(const Api& api, ze_command_list_handle_t list, ze_event_handle_t signal) noexcept;
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;
    ~Launch() { cancel(); }

    // The event for the launch to signal.
    ze_event_handle_t signal() const { return own_ ? own_->event.get() : application_signal_; }

    // The launch has been appended. This passes its completion on to the application's event.
    ze_result_t finish(Audience audience) noexcept;
    // It goes on untimed.
    void cancel() noexcept;

private:
    ze_result_t pass_signal_on() const noexcept;

    const Api& api_;
    ze_command_list_handle_t list_;
    ze_event_handle_t application_signal_;
    OwnEvent* own_ = nullptr;
    std::weak_ptr<BorrowedEvent> borrowed_;
};

// All of these return at once unless the configuration may have a launch timed.
void list_created(const Api& api, ze_command_list_handle_t list, ze_context_handle_t context,
                  ze_device_handle_t device, ListKind kind) noexcept;
void lists_submitted(std::span<const ze_command_list_handle_t> lists) noexcept;
void list_reset(ze_command_list_handle_t list) noexcept;
void context_ending(ze_context_handle_t context) noexcept;

// zeCommandListDestroy, and then the list's events.
ze_result_t destroy_list(const Api& api, ze_command_list_handle_t list) noexcept;

// To be taken before a wait. The wait then tells that all launches before it are over.
Ticket next_ticket() noexcept;
// `waited_for` is the handle of a list, a device or anything else.
void wait_ended(const void* waited_for, Ticket began) noexcept;

void pool_created(ze_event_pool_handle_t pool, EventKind kind) noexcept;
void pool_ending(ze_event_pool_handle_t pool) noexcept;
void event_created(ze_event_handle_t event, ze_event_pool_handle_t pool) noexcept;
void event_created(ze_event_handle_t event, EventKind kind) noexcept;
// The application has waited for it, or read it.
void event_signalled(ze_event_handle_t event) noexcept;
// From the host.
void event_resetting(ze_event_handle_t event) noexcept;
// A command is about to reset it.
void event_reused(ze_event_handle_t event) noexcept;
void event_ending(ze_event_handle_t event) noexcept;

}  // namespace zeshim::timing
