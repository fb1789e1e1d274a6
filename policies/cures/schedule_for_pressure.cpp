// Instructions in the order that needs the fewest registers, and not the one that hides latency.
#include "policies/finalizer_cure.hpp"

namespace zeshim::cures {
namespace {

class ScheduleForPressure final : public FinalizerCure {
public:
    constexpr ScheduleForPressure()
        : FinalizerCure({.name = "sched", .rank = 16, .least_gain = 0.1},
                        "IGC_VISAPreSchedCtrl=4") {}

    bool is_enabled(const Settings& settings) const override {
        return settings.large_grf.enabled && settings.large_grf.schedule_for_pressure;
    }
};

}  // namespace

const Cure& schedule_for_pressure() {
    static constexpr ScheduleForPressure cure;
    return cure;
}

}  // namespace zeshim::cures
