#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>

namespace zeshim::fake {

// A `Script::noise` function for a device that starts cold, drifts by up to half a percent a
// launch, jitters by 3%, and is disturbed in one launch of fifty.
class NoisyClock {
public:
    explicit NoisyClock(std::uint32_t seed)
        : random_(seed), drift_(std::uniform_real_distribution(-0.005, 0.005)(random_)) {}

    std::uint64_t operator()(std::uint64_t time_ns) {
        constexpr double drifting_launches = 100;
        const double cold = 1 + 0.5 * std::exp(-launches_ / 3);
        const double drift = 1 + drift_ * std::min(launches_++, drifting_launches);
        const double jitter = std::lognormal_distribution(0.0, 0.03)(random_);
        const double disturbance = random_() % 50 == 0 ? 1.5 : 1;
        return static_cast<std::uint64_t>(static_cast<double>(time_ns) * cold * drift * jitter *
                                          disturbance);
    }

private:
    std::mt19937 random_;
    double drift_;
    double launches_ = 0;
};

}  // namespace zeshim::fake
