#include "cli/commands/tune/race_results.hpp"

#include <algorithm>

#include "analysis/occupancy.hpp"
#include "analysis/races.hpp"

namespace zeshim::cli {
namespace {

constexpr double least_share_of_launches = 0.9;

// Null for a build that no policy gives.
const Policy* policy_of(const log::RaceContender& contender) {
    if (contender.cures.empty() && contender.build != "original") return nullptr;
    const auto has = [&](const char* cure) {
        return std::ranges::count(contender.cures, cure) != 0;
    };
    const auto* const found = std::ranges::find_if(tuning_policies, [&](const Policy& policy) {
        return policy.large_grf == has("large_grf") && policy.narrow_simd == has("narrow_simd") &&
               policy.private_to_slm == has("private_to_slm");
    });
    return found == tuning_policies.end() ? nullptr : found;
}

// Empty if a rule could not bring about what the race has found.
std::vector<Contender> contenders_of(const log::Race& race, const KernelRow& row, const Job& job,
                                     double min_occupancy) {
    const auto share_of = [&](const Figures& build) {
        const std::optional<Occupancy> occupancy = occupancy_of(row, build, job.device_of(row));
        return occupancy ? occupancy->share : 1;
    };
    const double floor = std::min(min_occupancy, share_of(row.record.before));
    std::vector<std::vector<double>> times = times_of_main_shape(race);
    std::vector<Contender> contenders;
    for (std::size_t i = 0; i < race.contenders.size(); ++i) {
        const log::RaceContender& each = race.contenders[i];
        const Policy* const policy = policy_of(each);
        if (!policy && each.build == race.winner) return {};
        if (!policy) continue;  // such builds come last, so the others keep their numbers
        if (!policy->private_to_slm && share_of(each.figures) < floor) return {};
        contenders.push_back(
            {policy, each.build, spill_text(each.figures, row.record.spill_rounded),
             each.build.ends_with("slm") && !row.record.required_group_items, std::move(times[i])});
    }
    return contenders;
}

bool has_no_other_build(const KernelRow* row) {
    return !row->is_rebuilt() && row->races.empty() && row->record.reason != "group_size_unknown";
}

}  // namespace

bool take_race_results(std::span<const KernelRow* const> rows, const Job& job, double min_occupancy,
                       TunedKernel& kernel) {
    std::vector<const KernelRow*> by_time(rows.begin(), rows.end());
    std::ranges::stable_sort(by_time, std::greater{},
                             [](const KernelRow* row) { return row->launches.device_time_ns; });
    if (std::ranges::all_of(rows, has_no_other_build)) {
        const log::Kernel& record = by_time.front()->record;
        kernel.contenders = {
            {tuning_policies.data(), "original", spill_text(record.before, record.spill_rounded)}};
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
            std::vector<Contender> own = contenders_of(race, *row, job, min_occupancy);
            if (kernel.contenders.empty()) kernel.contenders = own;
            constexpr auto policy = &Contender::policy;
            if (own.empty() || !std::ranges::equal(own, kernel.contenders, {}, policy, policy))
                return false;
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
