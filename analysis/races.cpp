#include "analysis/races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text.hpp"
#include "policies/choice/launch_size.hpp"
#include "policies/choice/rank_test.hpp"

namespace zeshim {
namespace {

std::uint64_t size_class(const log::Race& race) {
    return size_class_of(race.from_items.value_or(0));
}

// A verdict from the cache may be a copy of the one that a process reached itself.
auto weight(const log::Race& race) {
    return std::tuple(is_verdict(race.outcome), !race.cached, race.times.size());
}

}  // namespace

bool is_verdict_of_race(const log::Kernel& record) {
    return record.reason.starts_with("measured_");
}

void add_race(std::vector<log::Race>& races, const log::Race& race) {
    const auto place = std::ranges::lower_bound(races, size_class(race), {}, size_class);
    if (place == races.end() || size_class(*place) != size_class(race)) {
        races.insert(place, race);
    } else if (weight(race) > weight(*place)) {
        *place = race;
    }
}

bool have_same_winners(const std::vector<log::Race>& one, const std::vector<log::Race>& other) {
    return !one.empty() && !other.empty() && std::ranges::all_of(one, [&](const log::Race& race) {
        const auto same_size = std::ranges::find(other, size_class(race), size_class);
        return same_size == other.end() || same_size->winner == race.winner;
    });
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

std::string spread_text(const std::vector<double>& times_ns) {
    if (times_ns.empty()) return "not timed";
    return fmt::format("{} a launch ({} over {})", median_text(times_ns), range_text(times_ns),
                       counted(times_ns.size(), "launch"));
}

std::string size_text(const log::Race& race) {
    return race.from_items > 0U ? fmt::format("from {} work-items", with_commas(*race.from_items))
                                : "";
}

std::string race_text(const log::Race& race) {
    const char* const where = race.cached ? " in an earlier process" : "";
    if (race.outcome == "measured") return fmt::format("{} won{}", race.winner, where);
    std::string why = fmt::format("no build was clearly faster{}", where);
    if (race.outcome == "untimed") why = "too few launches could be timed and compared";
    if (race.outcome == "fits") why = "launches that fit the device need no race";
    if (race.outcome == "unfinished")
        return fmt::format("the next run goes on with the race, which {} leads", race.winner);
    return fmt::format("{}, so {} stands", why, race.winner);
}

}  // namespace zeshim
