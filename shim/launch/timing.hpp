#pragma once

#include <memory>
#include <span>

#include "shim/driver/api.hpp"
#include "shim/kernels/statistics.hpp"

// Device time for each kernel, from kernel timestamp events. Nothing here ever waits for the
// device: results are picked up when the application synchronises, submits, resets or destroys.
namespace zeshim::timing {

struct Stopwatch;

// Brackets the driver's call of one launch. With a null list it does nothing.
class Launch {
public:
    Launch(ze_command_list_handle_t list, const std::shared_ptr<LaunchStatistics>& statistics,
           ze_event_handle_t signal) noexcept
        : list_(list), statistics_(statistics), application_signal_(signal), signal_(signal) {
        if (list) start();
    }
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;
    ~Launch() { cancel(); }

    // The event for the launch to signal.
    ze_event_handle_t signal() const { return signal_; }

    // The launch has been appended. This passes its completion on to the application's event.
    ze_result_t finish() noexcept { return stopwatch_ ? commit() : ZE_RESULT_SUCCESS; }
    void cancel() noexcept {
        if (stopwatch_) give_back();
    }

private:
    void start() noexcept;
    ze_result_t commit() noexcept;
    void give_back() noexcept;

    ze_command_list_handle_t list_;
    const std::shared_ptr<LaunchStatistics>& statistics_;
    ze_event_handle_t application_signal_;
    ze_event_handle_t signal_;
    std::shared_ptr<Stopwatch> stopwatch_;
};

// All of these return at once unless the configuration has timing on somewhere.
void list_created(const Api& api, ze_command_list_handle_t list, ze_context_handle_t context,
                  ze_device_handle_t device, bool immediate) noexcept;
void lists_submitted(std::span<const ze_command_list_handle_t> lists) noexcept;
void list_reset(ze_command_list_handle_t list) noexcept;
void context_ending(ze_context_handle_t context) noexcept;
void collect() noexcept;

// zeCommandListDestroy, and then the list's events.
ze_result_t destroy_list(const Api& api, ze_command_list_handle_t list) noexcept;

void timestamp_pool_created(ze_event_pool_handle_t pool) noexcept;
void pool_ending(ze_event_pool_handle_t pool) noexcept;
void event_created(const Api& api, ze_event_pool_handle_t pool, ze_event_handle_t event) noexcept;
void event_resetting(ze_event_handle_t event) noexcept;
void event_ending(ze_event_handle_t event) noexcept;

}  // namespace zeshim::timing
