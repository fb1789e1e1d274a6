// The rules of a race. tests/shim/race_test.cpp runs them through the driver.
#include "policies/choice/race.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "policies/choice/rank_test.hpp"
#include "policies/recipe.hpp"

namespace zeshim::test {
namespace {

void launch_once(Race& race, const std::vector<std::uint64_t>& times_ns,
                 Race::Contenders takers = Race::Contenders().set()) {
    const Race::Turn turn = race.next(Race::Launch{}, takers);
    if (turn.to_time) race.report(*turn.to_time, times_ns.at(turn.contender));
}

Race race_of(std::size_t contenders, std::vector<log::RaceTime> earlier = {}) {
    return {{contenders, 1, 0.02}, 1, std::move(earlier)};
}

}  // namespace

TEST_CASE("the rank test needs a clean sweep of five times, or more times with an upset") {
    const auto is_lower = [](std::vector<double> fast, std::vector<double> slow) {
        return ranks_lower(std::vector{Stratum{std::move(fast), std::move(slow)}});
    };
    CHECK(is_lower({1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}));
    CHECK_FALSE(is_lower({6, 7, 8, 9, 10}, {1, 2, 3, 4, 5}));
    CHECK_FALSE(is_lower({1, 2, 3, 4}, {6, 7, 8, 9}));
    CHECK_FALSE(is_lower({1, 2, 3, 4, 6.5}, {6, 7, 8, 9, 10}));
    CHECK(is_lower({0, 1, 2, 3, 4, 6.5}, {6, 7, 8, 9, 10, 11}));
    CHECK_FALSE(is_lower({5, 5, 5, 5, 5, 5}, {5, 5, 5, 5, 5, 5}));
    CHECK_FALSE(is_lower({}, {1, 2}));
}

TEST_CASE("times are ranked only within their stratum") {
    std::vector<Stratum> drifting;
    for (const double base : {0, 10, 20})
        drifting.push_back({{base + 1, base + 2}, {base + 3, base + 4}});
    CHECK(ranks_lower(drifting));
    CHECK(gain_of(std::vector<Stratum>{{{1}, {2}}, {{98}, {98}}}) == 1 - 99.0 / 100);
}

TEST_CASE("a race that ends early has a leader, and no verdict") {
    Race race = race_of(3);
    for (int i = 0; i < 8; ++i) launch_once(race, {1000, 1500, 1000});
    race.break_off();
    CHECK(race.outcome() == RaceOutcome::unfinished);
    CHECK(race.leader() == 1);
}

TEST_CASE("runs of one launch each come to a verdict together") {
    const std::uint64_t original_ns = GENERATE(700, 1000, 1300);
    std::vector<log::RaceTime> times;
    for (int run = 1;; ++run) {
        REQUIRE(run <= 12);
        Race race = race_of(2, times);
        launch_once(race, {original_ns + run % 3, 1000 + run % 3U});
        race.break_off();
        times = race.times();
        if (race.outcome() == RaceOutcome::unfinished) continue;
        CHECK(race.leader() == (original_ns < 1000 ? 0 : 1));
        CHECK(race.outcome() ==
              (original_ns == 1000 ? RaceOutcome::inconclusive : RaceOutcome::measured));
        break;
    }
}

TEST_CASE("recipes by size read as they are written") {
    CHECK(label_of(parse_sized_recipes("grf256,original from65536, original from 70000")) ==
          "grf256, original from 65536");
    for (const char* wrong : {"grf256 from 1", "grf256, original", "grf256, slm from 0",
                              "grf256, slm from 9, original from 9", "grf256, slm from 1k",
                              "grf256, x from 5", "grf256, slm from 99999999999999999999"})
        CHECK(parse_sized_recipes(wrong).empty());
}

TEST_CASE("when the leader is withdrawn, the best of the rest takes over") {
    Race race = race_of(4);
    // The last contender takes only the first launch, and so keeps the race open.
    launch_once(race, {1200, 1500, 1000, 1000});
    for (int i = 0; i < 60; ++i) launch_once(race, {1200, 1500, 1000}, 0b111);
    REQUIRE(race.leader() == 2);
    REQUIRE_FALSE(race.outcome());
    race.withdraw(2);
    race.withdraw(3);
    for (int i = 0; i < 60; ++i) launch_once(race, {1200, 1500});
    CHECK(race.outcome() == RaceOutcome::measured);
    CHECK(race.leader() == 0);
}

TEST_CASE("the original wins a tie with a build that has displaced the static choice") {
    Race race({3, 1, 0.02}, GENERATE(1, 2, 3, 4));
    for (int i = 0; i < 200; ++i) launch_once(race, {1000, 1500, 990});
    CHECK(race.outcome() == RaceOutcome::measured);
    CHECK(race.leader() == 0);
}

TEST_CASE("equal times end a race soon, even if any gain would count") {
    Race race({2, 1, 0}, 1);
    for (int i = 0; i < 40; ++i) launch_once(race, {1000, 1000});
    CHECK(race.outcome() == RaceOutcome::inconclusive);
}

TEST_CASE("a race is left to the next run only if this one has timed a launch") {
    const bool can_be_timed = GENERATE(false, true);
    const int launches = GENERATE(10, 2000);
    const auto launch =
        can_be_timed ? std::optional(Race::Launch{.may_be_replayed = true}) : std::nullopt;
    Race race = race_of(2);
    for (int i = 0; i < launches; ++i) {
        if (const auto turn = race.next(launch, 0b11).to_time) race.report(*turn, 1000);
    }
    race.break_off();
    CHECK(race.outcome() == (can_be_timed ? RaceOutcome::unfinished : RaceOutcome::untimed));
}

TEST_CASE("a race waits for the times of a device that is far behind") {
    Race race = race_of(2);
    std::vector<log::RaceTime> waiting;
    for (int i = 0; i < 10'000; ++i) {
        if (const auto turn = race.next(Race::Launch{}, 3).to_time) waiting.push_back(*turn);
    }
    CHECK(waiting.size() <= 64);
    for (const log::RaceTime& turn : waiting) race.report(turn, 1000 + 500 * turn.contender);
    CHECK(race.outcome() == RaceOutcome::measured);
    CHECK(race.leader() == 0);
}

}  // namespace zeshim::test
