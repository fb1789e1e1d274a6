// The rules of a race. tests/shim/race_test.cpp runs them through the driver.
#include "policies/choice/race.hpp"

#include <catch2/catch_test_macros.hpp>

namespace zeshim::test {
namespace {

void launch_once(Race& race, const std::vector<std::uint64_t>& times_ns) {
    const Race::Turn turn = race.next(Race::Shape{}, Race::Contenders().set());
    if (turn.to_time) race.report(*turn.to_time, times_ns.at(turn.contender));
}

}  // namespace

TEST_CASE("a race that ends early has a leader, and no verdict") {
    Race race(3, 1, 1);
    while (race.leader() == 1) launch_once(race, {1000, 1500, 1000});
    race.stop(RaceOutcome::unfinished);
    CHECK(race.outcome() == RaceOutcome::unfinished);
}

TEST_CASE("when the leader is withdrawn, the best of the rest takes over") {
    const std::vector<std::uint64_t> times_ns{1200, 1500, 1000, 1000};
    Race race(4, 1, 1);
    while (race.leader() == 1) launch_once(race, times_ns);
    REQUIRE_FALSE(race.outcome());
    race.withdraw(2);
    race.withdraw(3);
    for (int i = 0; i < 60; ++i) launch_once(race, times_ns);
    CHECK(race.outcome() == RaceOutcome::measured);
    CHECK(race.leader() == 0);
}

TEST_CASE("a race waits for the times of a device that is far behind") {
    Race race(2, 1, 1);
    std::vector<log::RaceTime> waiting;
    for (int i = 0; i < 10'000; ++i) {
        if (const auto turn = race.next(Race::Shape{}, 3).to_time) waiting.push_back(*turn);
    }
    CHECK(waiting.size() < 60);
    for (const log::RaceTime& turn : waiting) race.report(turn, 1000 + 500 * turn.contender);
    CHECK(race.outcome() == RaceOutcome::measured);
    CHECK(race.leader() == 0);
}

}  // namespace zeshim::test
