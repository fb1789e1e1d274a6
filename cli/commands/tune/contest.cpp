#include "cli/commands/tune/contest.hpp"

namespace zeshim::cli {
namespace {

// With no winner unless the first beats the second.
Contest match(const TunedKernel& kernel, std::uint32_t one, std::uint32_t other,
              double min_gain_percent) {
    const Contender& fast = kernel.contenders[one];
    const Contender& slow = kernel.contenders[other];
    const std::vector<Stratum> strata = kernel.was_raced()
                                            ? strata_of(kernel.race_times, one, other)
                                            : std::vector{Stratum{fast.times_ns, slow.times_ns}};
    const double gain = gain_percent(strata);
    const bool wins = gain >= min_gain_percent && chance_of_luck(strata) <= significance;
    return {wins ? &fast : nullptr, &slow, gain};
}

}  // namespace

Contest judge(const TunedKernel& kernel, double min_gain_percent) {
    if (kernel.contenders.size() < 2) return {};
    std::uint32_t best = 0;
    for (std::uint32_t challenger = 1; challenger < kernel.contenders.size(); ++challenger) {
        if (match(kernel, challenger, best, min_gain_percent).winner) best = challenger;
    }
    if (best == 0) return match(kernel, 0, 1, min_gain_percent);
    Contest contest = match(kernel, best, 0, min_gain_percent);
    contest.winner = &kernel.contenders[best];
    return contest;
}

}  // namespace zeshim::cli
