#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "shim/kernels/statistics.hpp"
#include "shim/runtime/devices.hpp"

namespace zeshim::timing {

// A timestamp event, the shim's own or the application's, and whose time it holds.
struct Stopwatch {
    // Adds a new result to the kernel's statistics. True if none is outstanding any more.
    bool read() noexcept;

    const Api* api = nullptr;
    ze_event_handle_t event = nullptr;      // null once the application has destroyed its own
    ze_event_pool_handle_t pool = nullptr;  // of the application's event
    Owned<ze_event_handle_t> owned;

    const Device* device = nullptr;
    std::shared_ptr<LaunchStatistics> kernel;
    // Executions not yet read. An event stays signalled until the device resets it, so a result is
    // new only if it differs from the last.
    unsigned outstanding = 0;
    ze_kernel_timestamp_data_t last{};
};

// The timed launches of one command list, and the events for them.
class ListTimer {
public:
    ListTimer(const Api& api, ze_context_handle_t context, Device& device, bool immediate);
    ListTimer(const ListTimer&) = delete;
    ListTimer& operator=(const ListTimer&) = delete;
    ~ListTimer();

    const Api& api() const { return api_; }
    ze_context_handle_t context() const { return context_; }
    // Whether appends go into a command graph, which could outlive the list's events.
    bool is_capturing(ze_command_list_handle_t list) const;

    // One of the shim's own. Null if too many launches are waiting. Throws DriverError.
    std::shared_ptr<Stopwatch> take();
    void give_back(const std::shared_ptr<Stopwatch>& stopwatch) noexcept;

    void add(std::shared_ptr<Stopwatch> stopwatch, std::shared_ptr<LaunchStatistics> kernel);
    void submit() noexcept;
    void collect() noexcept;
    void reset() noexcept;

private:
    struct Sample {
        std::shared_ptr<Stopwatch> stopwatch;
        std::shared_ptr<LaunchStatistics> kernel;
    };

    void arm(const Sample& sample) noexcept;

    const Api& api_;
    ze_context_handle_t context_;
    Device& device_;
    bool immediate_;
    bool in_flight_ = false;
    Function<decltype(zeCommandListIsGraphCaptureEnabledExp)> query_capture_;

    std::vector<Owned<ze_event_pool_handle_t>> pools_;
    std::vector<std::shared_ptr<Stopwatch>> own_;
    std::vector<std::shared_ptr<Stopwatch>> idle_;  // with room for all of `own_`
    std::deque<Sample> samples_;
};

}  // namespace zeshim::timing
