#include "policies/choice/rank_test.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace zeshim {
namespace {

// Pairs in which the fast one is not.
std::size_t upsets_in(const Stratum& stratum) {
    std::size_t upsets = 0;
    for (const double time : stratum.fast)
        upsets += std::ranges::count_if(stratum.slow, [&](double other) { return time >= other; });
    return upsets;
}

// From the chance of each number of upsets so far, to that with this stratum in random order.
std::vector<double> with_stratum(const std::vector<double>& before, const Stratum& stratum) {
    // chances[j][u]: that the fast times so far and j slow ones bring the upsets to u.
    std::vector chances(stratum.slow.size() + 1, before);
    for (std::size_t i = 1; i <= stratum.fast.size(); ++i) {
        for (std::size_t j = 1; j <= stratum.slow.size(); ++j) {
            // If the longest time of all is a fast one, it makes j upsets.
            const double fast_is_last = static_cast<double>(i) / static_cast<double>(i + j);
            for (std::size_t u = before.size(); u-- > 0;) {
                chances[j][u] = fast_is_last * (u >= j ? chances[j][u - j] : 0) +
                                (1 - fast_is_last) * chances[j - 1][u];
            }
        }
    }
    return std::move(chances.back());
}

}  // namespace

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

double chance_of_luck(std::span<const Stratum> strata) {
    std::vector<double> chances{1};
    for (const Stratum& stratum : strata) chances.resize(chances.size() + upsets_in(stratum));
    for (const Stratum& stratum : strata) chances = with_stratum(chances, stratum);
    return std::accumulate(chances.begin(), chances.end(), 0.0);
}

double gain_percent(std::span<const Stratum> strata) {
    double fast = 0;
    double slow = 0;
    for (const Stratum& stratum : strata) {
        if (stratum.fast.empty() || stratum.slow.empty()) continue;
        const auto launches = static_cast<double>(stratum.fast.size() + stratum.slow.size());
        fast += launches * median(stratum.fast);
        slow += launches * median(stratum.slow);
    }
    return slow == 0 ? 0 : 100 * (1 - fast / slow);
}

std::vector<Stratum> strata_of(std::span<const log::RaceTime> times, std::uint32_t fast,
                               std::uint32_t slow) {
    std::map<std::uint32_t, Stratum> blocks;
    for (const log::RaceTime& time : times) {
        const auto nanoseconds = static_cast<double>(time.time_ns);
        if (time.contender == fast) blocks[time.block].fast.push_back(nanoseconds);
        if (time.contender == slow) blocks[time.block].slow.push_back(nanoseconds);
    }
    std::vector<Stratum> strata;
    for (auto& [number, block] : blocks) {
        if (!block.fast.empty() && !block.slow.empty()) strata.push_back(std::move(block));
    }
    return strata;
}

}  // namespace zeshim
