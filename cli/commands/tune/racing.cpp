#include "cli/commands/tune/racing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/races.hpp"
#include "cli/command.hpp"
#include "policies/cure.hpp"

namespace zeshim::cli {
namespace {

Policy with_own_cures(double min_gain) {
    return {"the configuration's cures",
            {"mode=enforce", "timing.enabled=true", "rebuild.select=remeasure", "rebuild.use=\"\"",
             fmt::format("rebuild.min_gain={}", min_gain)}};
}

// The clock says here whether a cure is worth its occupancy.
Policy with_all_cures(double min_gain) {
    Policy policy = with_own_cures(min_gain);
    policy.name = "all cures";
    policy.assignments.emplace_back("rebuild.min_occupancy=0");
    for (const Cure* cure : all_cures())
        policy.assignments.push_back(fmt::format("{}=true", cure->switch_key));
    return policy;
}

void require_real_times(const Job& job) {
    if (job.simulated) {
        throw CommandError("cannot tune: the driver is simulated, so its timestamps mean nothing");
    }
    if (job.processes == 0) {
        throw CommandError(
            "cannot tune: no Level Zero call was seen; a job on other nodes needs a shared "
            "--log-dir");
    }
    if (totals_of(job.kernels).launches == 0) {
        throw CommandError("cannot tune: the application launched no kernel");
    }
    const auto timed = [](const KernelRow& row) { return row.launches.device_time_ns > 0; };
    if (std::ranges::any_of(job.kernels, timed)) return;
    for (const auto& [note, count] : job.notes) {
        if (note.reason == "timing_failed") throw CommandError("cannot tune: " + note.detail);
    }
    throw CommandError("cannot tune: the driver gave no device time for any launch");
}

struct Progress {
    std::size_t open_races = 0;
    std::size_t times = 0;
};

// Ranks can have a row each for one race, and the cache keeps the times of just one of them.
Progress progress_of(const Job& job) {
    std::map<std::pair<std::string, std::optional<std::uint32_t>>, std::vector<log::Race>> searches;
    for (const KernelRow& row : job.kernels) {
        for (const log::Race& race : row.races)
            add_race(searches[{race.kernel_id, race.for_group_items}], race);
    }
    Progress progress;
    for (const auto& [search, races] : searches) {
        for (const log::Race& race : races) {
            progress.times += race.times.size();
            if (race.outcome == "unfinished") ++progress.open_races;
        }
    }
    return progress;
}

std::optional<Job> repeat(Runner& runner, const Policy& policy, unsigned most_runs) {
    Progress before;
    for (unsigned number = 1;; ++number) {
        const std::string stage =
            number == 1 ? "race" : fmt::format("{} open", counted(before.open_races, "race"));
        std::optional<FinishedRun> run = runner.run(policy, stage);
        if (!run) return std::nullopt;
        require_real_times(run->job);
        const Progress now = progress_of(run->job);
        if (now.open_races == 0 || now.times <= before.times || number == most_runs)
            return std::move(run->job);
        before = now;
    }
}

}  // namespace

Policy no_rebuild() {
    return {"no rebuild", {}, "\n[[rule]]\nmatch.kernel = \"*\"\nrebuild.use = \"original\"\n"};
}

RacingResult race_until_settled(Runner& runner, double min_gain, unsigned most_runs) {
    RacingResult result;
    for (const Policy& policy : {with_all_cures(min_gain), with_own_cures(min_gain)}) {
        result.job = repeat(runner, policy, most_runs);
        if (result.job) break;
        if (result.failed.empty() && !runner.run(no_rebuild(), "check"))
            throw CommandError("cannot tune: the application fails with no kernel rebuilt");
        result.failed.push_back(policy.name);
    }
    return result;
}

}  // namespace zeshim::cli
