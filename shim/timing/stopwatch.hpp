#pragma once

#include "shim/timing/readings.hpp"

namespace zeshim::timing {

// A timestamp event, and the launch whose time it is to hold.
class Stopwatch {
public:
    explicit Stopwatch(ze_event_handle_t event) : event_(event) {}

    ze_event_handle_t event() const { return event_; }
    bool is_armed() const { return outstanding_ > 0; }

    // Starts to await a submitted launch. Any earlier time that is still unread is lost.
    void arm(Reading execution, Readings& readings);
    // Awaits another execution of the same launch, perhaps before the last one has ended.
    void arm_again(Reading execution, Readings& readings);
    // Takes a new result, if there is one. The driver may wait for an event that is counter-based.
    void read(Readings& readings);
    void disarm(Readings& readings);

private:
    void hand_over(std::optional<ze_kernel_timestamp_data_t> time, Readings& readings);

    ze_event_handle_t event_;
    Reading awaited_;
    // Counts the executions not yet read. An event stays signalled until the device resets it, so a
    // result is new only if it differs from `last_`.
    unsigned outstanding_ = 0;
    ze_kernel_timestamp_data_t last_{};
};

}  // namespace zeshim::timing
