// How often a race is right, on a noisy clock with one to three shapes: `bench_race`.
#include "policies/choice/race.hpp"

#include <algorithm>
#include <cstdio>

#include "tests/fake_driver/noisy_clock.hpp"

namespace zeshim {
namespace {

constexpr std::uint32_t cases = 3000;
constexpr std::uint32_t static_choice = 1;

struct Played {
    std::uint32_t leader = 0;
    int launches_until_settled = 0;
    double time_over_best = 0;
};

Played play(std::uint32_t seed, const std::vector<double>& times) {
    Race race(times.size(), static_choice, seed + 1);
    fake::NoisyClock clock(seed);
    std::mt19937 random(~seed);
    Played played;
    double total = 0;
    double best = 0;
    for (int launch = 0; launch < 1000; ++launch) {
        if (!race.outcome()) ++played.launches_until_settled;
        const std::uint32_t groups = 1 + 3 * (random() % (1 + seed % 3));
        const Race::Turn turn =
            race.next(Race::Shape{.group_count = {groups}}, Race::Contenders().set());
        const auto usual_ns = static_cast<double>(clock(groups * 100'000ULL));
        total += usual_ns * times[turn.contender];
        best += usual_ns * std::ranges::min(times);
        if (turn.to_time) race.report(*turn.to_time, usual_ns * times[turn.contender]);
    }
    played.leader = race.leader();
    played.time_over_best = total / best;
    return played;
}

void print_row(std::size_t builds) {
    const std::vector<double> equal(builds, 1);
    std::vector<double> one_faster = equal;
    one_faster[0] = 0.9;
    std::vector<double> others_slower(builds, 1.5);
    others_slower[0] = 1;
    double wins = 0;
    double early_wins = 0;
    double displacements = 0;
    double mean_ratio = 0;
    for (std::uint32_t seed = 0; seed < cases; ++seed) {
        const Played played = play(seed, one_faster);
        wins += played.leader == 0 ? 1 : 0;
        early_wins += played.leader == 0 && played.launches_until_settled <= 60 ? 1 : 0;
        displacements += play(seed, equal).leader != static_choice ? 1 : 0;
        mean_ratio += play(seed, others_slower).time_over_best / cases;
    }
    std::printf("%6zu %9.1f%% %11.1f%% %10.2f%% %15.3f\n", builds, 100 * wins / cases,
                100 * early_wins / cases, 100 * displacements / cases, mean_ratio);
}

}  // namespace
}  // namespace zeshim

int main() {
    std::puts("builds  10% faster  within 60  displaced  time over best");
    for (const std::size_t builds : {2, 3, 4}) zeshim::print_row(builds);
}
