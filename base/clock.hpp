#pragma once

#include <cstdint>
#include <ctime>

namespace zeshim {

inline double milliseconds(clockid_t clock = CLOCK_MONOTONIC) {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

inline std::uint64_t nanoseconds_since_epoch() {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    return static_cast<std::uint64_t>(now.tv_sec * 1'000'000'000 + now.tv_nsec);
}

inline double milliseconds_since(double start) { return milliseconds() - start; }

inline timespec to_timespec(double ms) {
    constexpr long ns_per_second = 1'000'000'000;
    const auto ns = static_cast<long>(ms * 1e6);
    return {ns / ns_per_second, ns % ns_per_second};
}

}  // namespace zeshim
