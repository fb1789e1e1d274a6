#include "cli/commands/tune/whole_program.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/tune/racing.hpp"
#include "policies/choice/rank_test.hpp"

namespace zeshim::cli {
namespace {

using RebuildsRun = std::set<std::pair<std::string, std::string>>;

RebuildsRun rebuilds_run(const Job& job) {
    RebuildsRun rebuilds;
    for (const KernelRow& row : job.kernels) {
        if (row.rebuilt_launches() > 0)
            rebuilds.emplace(row.record.kernel_id, row.search_outcome());
    }
    return rebuilds;
}

std::string seconds_text(const std::vector<double>& seconds) {
    const auto [least, most] = std::ranges::minmax(seconds);
    const auto text = [](double value) { return duration_text(value * 1e9); };
    return fmt::format("{} ({} - {})", text(median(seconds)), text(least), text(most));
}

std::string verdict_text(const TimedPolicy& ruled, const TimedPolicy& other) {
    const std::vector<Stratum> ahead{{ruled.seconds, other.seconds}};
    const std::vector<Stratum> behind{{other.seconds, ruled.seconds}};
    if (ranks_lower(ahead)) return fmt::format("the rules save {:.1f}%", 100 * gain_of(ahead));
    if (ranks_lower(behind))
        return fmt::format("the rules are SLOWER, by {:.1f}%", -100 * gain_of(ahead));
    return "these runs cannot tell the two apart";
}

}  // namespace

std::vector<TimedPolicy> time_whole_program(Runner& runner, const std::string& rules,
                                            unsigned repeats) {
    const std::vector<std::string> untimed{"timing.enabled=false", "rebuild.select=static"};
    std::vector<Policy> policies;
    std::vector<RebuildsRun> seen;
    // A first run fills the caches, and shows which builds a policy runs.
    for (Policy policy :
         {Policy{"the rules", {}, rules}, no_rebuild(), Policy{"the configuration alone"}}) {
        policy.assignments = untimed;
        const std::optional<FinishedRun> run = runner.run(policy, "warm-up");
        if (!run && policies.empty()) return {};
        if (!run) continue;
        seen.push_back(rebuilds_run(run->job));
        if (std::ranges::count(seen, seen.back()) == 1) policies.push_back(std::move(policy));
    }
    std::vector<TimedPolicy> timed(policies.size());
    for (unsigned round = 0; round < repeats && policies.size() > 1; ++round) {
        for (std::size_t turn = 0; turn < policies.size(); ++turn) {
            const std::size_t each = (turn + round) % policies.size();
            const std::optional<FinishedRun> run =
                runner.run(policies[each], fmt::format("round {}/{}", round + 1, repeats));
            if (!run && each == 0) return {};
            timed[each].name = policies[each].name;
            if (run) timed[each].seconds.push_back(run->seconds);
        }
    }
    return timed;
}

std::vector<std::string> comparison_text(const std::vector<TimedPolicy>& timed) {
    if (timed.size() < 2)
        return {
            "No run without the rules succeeded with other builds, so there is no time to "
            "compare."};
    std::vector<std::string> lines{fmt::format("With the rules the whole program takes {}.",
                                               seconds_text(timed.front().seconds))};
    for (const TimedPolicy& other : std::span(timed).subspan(1)) {
        lines.push_back(other.seconds.empty() ? fmt::format("With {} it fails.", other.name)
                                              : fmt::format("With {} it takes {}: {}.", other.name,
                                                            seconds_text(other.seconds),
                                                            verdict_text(timed.front(), other)));
    }
    return lines;
}

}  // namespace zeshim::cli
