#include "cli/tune/contest.hpp"

#include <algorithm>
#include <numeric>

namespace zeshim::cli {
namespace {

bool beats(const Contender& one, const Contender& other, double min_gain_percent) {
    return chance_of_luck(one.times_ns, other.times_ns) <= significance &&
           Contest{&one, &other}.gain_percent() >= min_gain_percent;
}

}  // namespace

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

double chance_of_luck(std::span<const double> fast, std::span<const double> slow) {
    std::size_t upsets = 0;
    for (const double time : fast) {
        upsets += std::ranges::count_if(slow, [&](double other) { return time >= other; });
    }
    // chances[j][u]: that the fast runs so far and j slow ones, in random order, have u upsets.
    std::vector chances(slow.size() + 1, std::vector<double>(upsets + 1));
    for (std::vector<double>& row : chances) row[0] = 1;
    for (std::size_t i = 1; i <= fast.size(); ++i) {
        for (std::size_t j = 1; j <= slow.size(); ++j) {
            // If the longest run of all is a fast one, it makes j upsets.
            const double fast_is_last = static_cast<double>(i) / static_cast<double>(i + j);
            for (std::size_t u = upsets + 1; u-- > 0;) {
                chances[j][u] = fast_is_last * (u >= j ? chances[j][u - j] : 0) +
                                (1 - fast_is_last) * chances[j - 1][u];
            }
        }
    }
    return std::accumulate(chances.back().begin(), chances.back().end(), 0.0);
}

double Contest::gain_percent() const {
    return 100 * (1 - median(winner->times_ns) / median(loser->times_ns));
}

Contest judge(const TunedKernel& kernel, double min_gain_percent) {
    const std::vector<Contender>& all = kernel.contenders;
    if (all.size() < 2) return {};
    const Contender* const own = all.data();
    const Contender* best = own;
    for (const Contender& challenger : all) {
        if (beats(challenger, *best, min_gain_percent)) best = &challenger;
    }
    if (best != own) return {best, own};
    return beats(*own, all[1], min_gain_percent) ? Contest{own, &all[1]} : Contest{};
}

}  // namespace zeshim::cli
