#include "policies/choice/rank_test.hpp"

#include <algorithm>
#include <map>

namespace zeshim {
namespace {

// Counts the pairs in which the fast one is faster, and a tie as half.
double wins_in(const Stratum& stratum) {
    std::vector<double> slow = stratum.slow;
    std::ranges::sort(slow);
    double wins = 0;
    for (const double time : stratum.fast) {
        const auto [first_equal, first_greater] = std::equal_range(slow.begin(), slow.end(), time);
        wins += static_cast<double>(slow.end() - first_greater) +
                static_cast<double>(first_greater - first_equal) / 2;
    }
    return wins;
}

}  // namespace

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

bool ranks_lower(std::span<const Stratum> strata, double evidence) {
    double excess = 0;
    double variance = 0;
    for (const Stratum& stratum : strata) {
        const auto pairs = static_cast<double>(stratum.fast.size() * stratum.slow.size());
        const double weight =
            1 / static_cast<double>(stratum.fast.size() + stratum.slow.size() + 1);
        excess += weight * (wins_in(stratum) - pairs / 2);
        variance += weight * pairs / 12;
    }
    return excess > 0 && excess * excess >= evidence * evidence * variance;
}

double gain_of(std::span<const Stratum> strata) {
    double fast = 0;
    double slow = 0;
    for (const Stratum& stratum : strata) {
        if (stratum.fast.empty() || stratum.slow.empty()) continue;
        const auto launches = static_cast<double>(stratum.fast.size() + stratum.slow.size());
        fast += launches * median(stratum.fast);
        slow += launches * median(stratum.slow);
    }
    return slow == 0 ? 0 : 1 - fast / slow;
}

std::vector<Stratum> strata_of(std::span<const log::RaceTime> times, std::uint32_t fast,
                               std::uint32_t slow) {
    std::map<std::uint32_t, Stratum> blocks;
    for (const log::RaceTime& time : times) {
        const double for_each_item = static_cast<double>(time.time_ns) /
                                     static_cast<double>(std::max<std::uint64_t>(time.items, 1));
        if (time.contender == fast) blocks[time.block].fast.push_back(for_each_item);
        if (time.contender == slow) blocks[time.block].slow.push_back(for_each_item);
    }
    std::vector<Stratum> strata;
    for (auto& [number, block] : blocks) {
        block.block = number;
        if (!block.fast.empty() && !block.slow.empty()) strata.push_back(std::move(block));
    }
    return strata;
}

}  // namespace zeshim
