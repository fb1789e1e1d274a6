#include "analysis/races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "policies/choice/rank_test.hpp"

namespace zeshim {
namespace {

constexpr std::size_t max_races = 8;

}  // namespace

bool is_complete(const log::Race& race) {
    return race.outcome == "measured" || race.outcome == "inconclusive";
}

bool is_verdict_of_race(const log::Kernel& record) {
    return record.reason.starts_with("measured_");
}

void add_race(KernelRow& row, const log::Race& race) {
    const auto is_cached = [](const log::Race& each) { return each.cached; };
    if (race.cached && std::ranges::any_of(row.races, is_complete)) return;
    // A verdict from the cache may be this very one's.
    if (is_complete(race)) std::erase_if(row.races, is_cached);
    row.races.push_back(race);
    std::stable_partition(row.races.begin(), row.races.end(), is_complete);
    row.races.resize(std::min(row.races.size(), max_races));
}

std::vector<std::vector<double>> times_of_main_shape(const log::Race& race) {
    std::map<std::uint32_t, std::uint64_t> totals;
    for (const log::RaceTime& time : race.times) totals[time.shape] += time.time_ns;
    const auto main =
        std::ranges::max_element(totals, {}, [](auto& shape) { return shape.second; });
    std::vector<std::vector<double>> times(race.contenders.size());
    for (const log::RaceTime& time : race.times) {
        if (time.shape == main->first && time.contender < times.size())
            times[time.contender].push_back(static_cast<double>(time.time_ns));
    }
    return times;
}

std::string median_text(const std::vector<double>& times_ns) {
    return times_ns.empty() ? "" : duration_text(median(times_ns));
}

std::string range_text(const std::vector<double>& times_ns) {
    if (times_ns.empty()) return "";
    const auto [least, most] = std::ranges::minmax(times_ns);
    return fmt::format("{} - {}", duration_text(least), duration_text(most));
}

std::string spread_text(const std::vector<double>& times_ns, std::string_view unit) {
    if (times_ns.empty()) return "not timed";
    return fmt::format("{} a launch ({} over {})", median_text(times_ns), range_text(times_ns),
                       counted(times_ns.size(), unit));
}

std::string race_text(const log::Race& race) {
    const char* const where = race.cached ? " in an earlier process" : "";
    if (race.outcome == "measured") return fmt::format("{} won{}", race.winner, where);
    std::string why = fmt::format("no build was clearly faster{}", where);
    if (race.outcome == "untimed") why = "too few launches could be timed and compared";
    if (race.outcome == "unfinished") why = "the launches ended before the race did";
    return fmt::format("{}, so {} stands", why, race.winner);
}

}  // namespace zeshim
