#include "shim/timing/readings.hpp"

#include "base/clock.hpp"
#include "base/made_once.hpp"
#include "shim/runtime.hpp"

namespace zeshim::timing {
namespace {

std::int64_t to_nanoseconds(const Device& device, std::int64_t ticks) {
    return static_cast<std::int64_t>(static_cast<double>(ticks) * 1e9 / device.ticks_per_second);
}

// On the host's clock. A timestamp wraps within minutes, so it is taken for the nearest to the
// launch's submission.
std::uint64_t start_of(const Reading& reading) {
    Device& device = *reading.device;
    const ClockPair& clocks = made_once(device.clocks, [&] {
        auto pair = std::make_unique<ClockPair>();
        std::uint64_t unused = 0;
        if (reading.api->zeDeviceGetGlobalTimestamps(device.handle, &unused, &pair->device_ticks) ==
            ZE_RESULT_SUCCESS) {
            pair->host_ns = nanoseconds_since_epoch();
        } else {
            *pair = {reading.submitted_ns, reading.time->kernelStart};
        }
        return pair;
    });
    const auto elapsed_ns = static_cast<std::int64_t>(reading.submitted_ns - clocks.host_ns);
    const auto elapsed_ticks =
        static_cast<std::int64_t>(static_cast<double>(elapsed_ns) * device.ticks_per_second / 1e9);
    const std::uint64_t mask = device.timestamp_mask;
    std::uint64_t delay = (reading.time->kernelStart - clocks.device_ticks - elapsed_ticks) & mask;
    if (delay > mask / 2) delay |= ~mask;
    return clocks.host_ns +
           to_nanoseconds(device, static_cast<std::int64_t>(elapsed_ticks + delay));
}

}  // namespace

void deliver(const Reading& reading) {
    const Audience& audience = reading.audience;
    std::optional<std::uint64_t> duration_ns;
    if (const auto& time = reading.time) {
        const std::uint64_t ticks =
            (time->kernelEnd - time->kernelStart) & reading.device->timestamp_mask;
        duration_ns = to_nanoseconds(*reading.device, static_cast<std::int64_t>(ticks));
    }
    if (duration_ns && audience.sums_time)
        audience.statistics->add_time(audience.ran, *duration_ns);
    if (audience.race) audience.race->report(audience.turn, duration_ns);
    if (!audience.traced_build) return;
    runtime().timeline.add({.kind = "launch",
                            .subject = audience.statistics->kernel_id(),
                            .build = audience.traced_build,
                            .start_ns = duration_ns ? start_of(reading) : reading.submitted_ns,
                            .duration_ns = duration_ns,
                            .track = reading.list});
}

}  // namespace zeshim::timing
