#include "cli/commands/tune/race_results.hpp"

#include <algorithm>

#include "analysis/races.hpp"

namespace zeshim::cli {
namespace {

constexpr double least_share_of_launches = 0.9;

std::vector<Contender> contenders_of(const log::Race& race, const KernelRow& row) {
    std::vector<std::vector<double>> times = times_of_main_shape(race);
    std::vector<Contender> contenders;
    for (const log::RaceContender& each : race.contenders) {
        contenders.push_back({each.build, spill_text(each.figures, row.record.spill_rounded),
                              std::move(times[contenders.size()])});
    }
    return contenders;
}

bool has_no_other_build(const KernelRow* row) {
    return !row->is_rebuilt() && row->races.empty() && row->record.reason != "group_size_unknown";
}

}  // namespace

bool take_race_results(std::span<const KernelRow* const> rows, TunedKernel& kernel) {
    std::vector<const KernelRow*> by_time(rows.begin(), rows.end());
    std::ranges::stable_sort(by_time, std::greater{},
                             [](const KernelRow* row) { return row->launches.device_time_ns; });
    if (std::ranges::all_of(rows, has_no_other_build)) {
        const log::Kernel& record = by_time.front()->record;
        kernel.contenders = {{Recipe{}.label(), spill_text(record.before, record.spill_rounded)}};
        return true;
    }

    double launches = 0;
    double raced_launches = 0;
    std::uint32_t first_block = 0;
    for (const KernelRow* row : by_time) {
        launches += static_cast<double>(row->launches.launches);
        if (row->races.empty() || !is_complete(row->races.front())) continue;
        raced_launches +=
            static_cast<double>(row->launches.launches - row->launches.fallback_launches);
        for (const log::Race& race : row->races) {
            std::vector<Contender> own = contenders_of(race, *row);
            if (kernel.contenders.empty()) kernel.contenders = own;
            constexpr auto build = &Contender::build;
            if (!std::ranges::equal(own, kernel.contenders, {}, build, build)) return false;
            for (log::RaceTime time : race.times) {
                time.block += first_block;
                kernel.race_times.push_back(time);
            }
            for (const log::RaceTime& time : kernel.race_times)
                first_block = std::max(first_block, time.block + 1);
        }
    }
    return raced_launches >= least_share_of_launches * launches;
}

}  // namespace zeshim::cli
