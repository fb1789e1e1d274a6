#pragma once

#include <ctime>

namespace zeshim {

inline double milliseconds(clockid_t clock = CLOCK_MONOTONIC) {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

// To the microsecond, which keeps the log short.
inline double milliseconds_since(double start) {
    return static_cast<double>(static_cast<long>((milliseconds() - start) * 1e3)) / 1e3;
}

}  // namespace zeshim
