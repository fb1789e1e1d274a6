#pragma once

#include "engine/kernel_race.hpp"
#include "shim/driver/devices.hpp"
#include "shim/kernels/statistics.hpp"

namespace zeshim::timing {

// Who wants a launch's device time.
struct Audience {
    std::shared_ptr<LaunchStatistics> statistics;
    Ran ran = Ran::original;
    bool sums_time = false;
    std::shared_ptr<engine::KernelRace> race;  // null unless a race waits for `turn`
    log::RaceTime turn;
    std::optional<std::string> traced_build;
};

// One execution of a launch.
struct Reading {
    Audience audience;
    const Api* api = nullptr;
    Device* device = nullptr;
    std::uint32_t list = 0;  // the list's number in the timeline
    std::uint64_t submitted_ns = 0;
    std::optional<ze_kernel_timestamp_data_t> time;  // empty if it could not be read
};
using Readings = std::vector<Reading>;

// May write the log and the cache, so the caller must hold no lock.
void deliver(const Reading& reading);

}  // namespace zeshim::timing
