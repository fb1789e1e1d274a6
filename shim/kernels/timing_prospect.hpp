#pragma once

#include <cstdint>

namespace zeshim {

// Whether a launch can be timed, and how often it will run.
enum class TimingProspect : std::uint8_t {
    untimed,
    timed_once,
    timed_and_kept,  // the list may be replayed, and keeps the build that the launch gets now
};

}  // namespace zeshim
