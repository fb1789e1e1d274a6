#include "policies/choice/verdicts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "policies/choice/rank_test.hpp"
#include "policies/reason.hpp"

namespace zeshim {
namespace {

std::uint32_t contender_number(const log::Race& race, const std::string& build) {
    return std::ranges::find(race.contenders, build, &log::RaceContender::build) -
           race.contenders.begin();
}

void crown_winner(const log::Race& race, log::Kernel& record,
                  std::span<log::Candidate> candidates) {
    const std::uint32_t winner = contender_number(race, race.winner);
    if (race.winner == record.build || winner == race.contenders.size()) return;
    record.detail = fmt::format("{} took {:.0f}% less time than {}", race.winner,
                                100 * gain_over(race, record.build), record.build);
    record.build = race.winner;
    record.added_memory_bytes.reset();
    for (log::Candidate& candidate : candidates) {
        if (candidate.outcome == "chosen") candidate.outcome = "beaten";
        if (candidate.build == race.winner) candidate.outcome = "chosen";
    }
    if (winner != 0) {
        record.reason = enum_name(ReasonCode::measured_faster);
        record.after = race.contenders[winner].figures;
        record.after_binary = race.contenders[winner].binary;
        return;
    }
    record.decision = "kept";
    record.reason = enum_name(ReasonCode::measured_slower);
    record.applied = false;
    record.method = record.after_binary = std::nullopt;
    record.after = record.before;
}

}  // namespace

bool is_verdict(std::string_view outcome) {
    return outcome == "measured" || outcome == "inconclusive";
}

std::vector<SizedRecipe> winners_by_size(std::span<const log::Race> races) {
    std::map<std::uint64_t, Recipe> by_size;
    for (const log::Race& race : races)
        by_size.emplace(race.from_items.value_or(0), Recipe::of_label(race.winner));
    std::vector<SizedRecipe> winners;
    for (auto& [items, recipe] : by_size) winners.push_back({items, std::move(recipe)});
    return winners;
}

double gain_over(const log::Race& race, const std::string& build) {
    return gain_of(
        strata_of(race.times, contender_number(race, race.winner), contender_number(race, build)));
}

void crown_winners(std::span<const log::Race> races, log::Kernel& record,
                   std::span<log::Candidate> candidates) {
    if (races.empty()) return;
    if (std::ranges::count(races, races.front().winner, &log::Race::winner) == std::ssize(races))
        return crown_winner(races.back(), record, candidates);
    record.builds_by_size = label_of(winners_by_size(races));
}

}  // namespace zeshim
