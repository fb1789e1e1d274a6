#include "shim/timing/stopwatch.hpp"

#include "shim/runtime.hpp"

namespace zeshim::timing {
namespace {

bool same(const ze_kernel_timestamp_data_t& a, const ze_kernel_timestamp_data_t& b) {
    return a.kernelStart == b.kernelStart && a.kernelEnd == b.kernelEnd;
}

}  // namespace

void Stopwatch::hand_over(std::optional<ze_kernel_timestamp_data_t> time, Readings& readings) {
    Reading reading = --outstanding_ == 0 ? std::exchange(awaited_, {}) : awaited_;
    awaited_.audience.race.reset();
    reading.time = time;
    readings.push_back(std::move(reading));
}

void Stopwatch::arm(Reading execution, Readings& readings) {
    disarm(readings);
    // The no-GPU mode writes no timestamp, and the driver would wait 5 s for one.
    if (runtime().simulated) return readings.push_back(std::move(execution));
    awaited_ = std::move(execution);
    outstanding_ = 1;
}

void Stopwatch::arm_again(Reading execution, Readings& readings) {
    if (!is_armed()) return arm(std::move(execution), readings);
    if (outstanding_ > 1) hand_over(std::nullopt, readings);
    awaited_.submitted_ns = execution.submitted_ns;
    ++outstanding_;
}

void Stopwatch::read(Readings& readings) {
    if (!is_armed()) return;
    // Twice, because the device may be resetting the event for the list's next execution.
    std::array<ze_kernel_timestamp_result_t, 2> results{};
    for (ze_kernel_timestamp_result_t& result : results) {
        if (awaited_.api->zeEventQueryStatus(event_) != ZE_RESULT_SUCCESS ||
            awaited_.api->zeEventQueryKernelTimestamp(event_, &result) != ZE_RESULT_SUCCESS) {
            return;
        }
    }
    const ze_kernel_timestamp_data_t& time = results[0].global;
    if (!same(time, results[1].global) || same(time, last_)) return;
    last_ = time;
    hand_over(time, readings);
}

void Stopwatch::disarm(Readings& readings) {
    while (is_armed()) hand_over(std::nullopt, readings);
}

}  // namespace zeshim::timing
