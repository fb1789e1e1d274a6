// Instructions in the order that needs the fewest registers, and not the one that hides latency.
#include "policies/cure.hpp"

namespace zeshim::cures {
namespace {

constexpr std::array schedule_keys{config::Option{
    .key = "large_grf.schedule_for_pressure",
    .description = "Also try instructions in the order that needs the fewest registers",
    .default_value = 1}};

class ScheduleForPressure final : public FinalizerCure {
public:
    constexpr ScheduleForPressure()
        : FinalizerCure({.name = "sched",
                         .full_name = "schedule_for_pressure",
                         .title = "schedule for pressure",
                         .switch_key = schedule_keys[0].key,
                         .keys = schedule_keys,
                         .rank = 16,
                         .turn = 40,
                         .least_gain = 0.1,
                         .variable = "IGC_VISAPreSchedCtrl=4"}) {}
};

}  // namespace

const Cure& schedule_for_pressure() {
    static constexpr ScheduleForPressure cure;
    return cure;
}

}  // namespace zeshim::cures
