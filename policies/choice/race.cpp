#include "policies/choice/race.hpp"

#include <algorithm>

#include "policies/choice/rank_test.hpp"

namespace zeshim {
namespace {

constexpr std::size_t turns_in_block = 4;

// The blocks with the lowest numbers span runs: one for each position among a run's first launches,
// and then one for each among its replayed ones.
constexpr std::uint32_t first_positions = 4;
constexpr std::uint32_t replayed_positions = 32;
constexpr std::uint32_t spanning_blocks = first_positions + replayed_positions;

// Only a gain that lies right at the least one takes this many to settle.
constexpr std::size_t max_times_for_each = 500;

constexpr std::size_t max_open_blocks = 8;
constexpr std::size_t max_recent_shapes = 64;
constexpr std::uint64_t launches_until_stale = 128;

// A host can be far ahead of its device, and must not deal out a loser for all of that way.
constexpr std::uint32_t max_awaited = 64;
// An open race keeps launches off the fast path, so it ends if no time comes for this many.
constexpr std::uint64_t max_untimed_launches = 1000;
constexpr std::uint64_t max_awaited_launches = 100'000;

// A race asks again and again, so it takes more than the usual to displace the leader, and still
// more as it grows long.
double evidence_to_lead(std::span<const Stratum> strata) {
    std::size_t times = 0;
    for (const Stratum& stratum : strata) times += stratum.fast.size() + stratum.slow.size();
    return times <= 3 * (2 * turns_in_block) ? 3.2 : 3.5;
}

// Ranks cannot tell this much from a few runs of one launch each. That launch has the same input
// in each run, so a gap of twice the scatter is no luck.
bool are_runs_far_apart(std::span<const Stratum> strata) {
    if (strata.size() != 1 || strata[0].block >= spanning_blocks) return false;
    const Stratum& runs = strata[0];
    if (std::min(runs.fast.size(), runs.slow.size()) < turns_in_block) return false;
    const auto [least_fast, most_fast] = std::ranges::minmax(runs.fast);
    const auto [least_slow, most_slow] = std::ranges::minmax(runs.slow);
    return least_slow - most_fast > 2 * std::max(most_fast - least_fast, most_slow - least_slow);
}

bool is_faster(std::span<const Stratum> strata, double evidence = enough_evidence) {
    return ranks_lower(strata, evidence) || are_runs_far_apart(strata);
}

// Whether the slow one has shown that it does not save this share of the other's time. If the other
// seems to save as much itself, the race goes on until that is shown too.
bool cannot_gain(std::vector<Stratum> strata, double share) {
    // Even equal times on a coarse clock must end a race.
    constexpr double least_margin = 0.005;
    if (gain_of(strata) >= std::max(share, least_margin)) return is_faster(strata);
    for (Stratum& stratum : strata) {
        for (double& time : stratum.fast) time *= 1 - std::max(share, least_margin);
    }
    return is_faster(strata);
}

std::uint32_t block_after(std::span<const log::RaceTime> times) {
    std::uint32_t next = spanning_blocks;
    for (const log::RaceTime& time : times) next = std::max(next, time.block + 1);
    return next;
}

}  // namespace

Race::Race(Field field, std::uint64_t seed, std::vector<log::RaceTime> earlier)
    : field_(field),
      random_(seed + earlier.size()),
      times_(std::move(earlier)),
      leader_(field.static_choice),
      live_((1U << field.contenders) - 1),
      next_block_(block_after(times_)) {
    if (!times_.empty()) judge();
}

// Shapes that recur are compared with themselves, which is more exact.
Race::OpenBlock& Race::block_for(std::uint32_t shape) {
    const auto known = std::ranges::find(blocks_, shape, &OpenBlock::shape);
    if (known != blocks_.end()) return *known;
    if (std::ranges::count(recent_shapes_, shape) == 0) {
        if (recent_shapes_.size() == max_recent_shapes)
            recent_shapes_.erase(recent_shapes_.begin());
        recent_shapes_.push_back(shape);
        return mixed_;
    }
    std::erase_if(blocks_, [&](const OpenBlock& each) {
        return launches_ - each.last_launch > launches_until_stale;
    });
    return blocks_.size() == max_open_blocks ? mixed_ : blocks_.emplace_back(OpenBlock{shape});
}

// Chance decides among equals.
std::uint32_t Race::least_timed_in(std::uint32_t block, Contenders running) {
    std::vector<std::uint32_t> contenders;
    for (std::uint32_t each = 0; each < max_contenders; ++each) {
        if (running[each]) contenders.push_back(each);
    }
    std::ranges::shuffle(contenders, random_);
    return std::ranges::min(contenders, {}, [&](std::uint32_t contender) {
        return std::ranges::count_if(times_, [&](const log::RaceTime& time) {
            return time.block == block && time.contender == contender;
        });
    });
}

std::optional<log::RaceTime> Race::deal(const Launch& launch, Contenders running) {
    log::RaceTime turn{.shape = launch.shape, .items = launch.items};
    if (launch.may_be_replayed || first_launches_ < first_positions) {
        if (launch.may_be_replayed && replayed_launches_ == replayed_positions) return std::nullopt;
        turn.block =
            launch.may_be_replayed ? first_positions + replayed_launches_++ : first_launches_++;
        turn.contender = least_timed_in(turn.block, running);
        // This only notes the shape, whose next launch then gets a block of its own.
        if (!launch.may_be_replayed) block_for(launch.shape).last_launch = launches_;
        return turn;
    }
    OpenBlock& block = block_for(launch.shape);
    std::erase_if(block.order, [&](std::uint32_t contender) { return !running[contender]; });
    if (block.order.empty()) {
        for (std::uint32_t contender = 0; contender < max_contenders; ++contender) {
            if (running[contender])
                block.order.insert(block.order.end(), turns_in_block, contender);
        }
        std::ranges::shuffle(block.order, random_);
        block.number = next_block_++;
    }
    block.last_launch = launches_;
    turn.shape = block.shape;
    turn.block = block.number;
    turn.contender = block.order.back();
    block.order.pop_back();
    return turn;
}

Race::Turn Race::next(const std::optional<Launch>& launch, Contenders takers) {
    Turn turn{takers[leader_] ? leader_ : field_.static_choice};
    if (outcome_) return turn;
    ++launches_;
    dealt_ |= takers;
    const Contenders running = live_ & takers;
    if (launch && running.count() > 1 && awaited_ < max_awaited)
        turn.to_time = deal(*launch, running);
    if (turn.to_time) {
        turn.contender = turn.to_time->contender;
        ++awaited_;
    }
    if (launches_ - last_timed_launch_ >
        (awaited_ == 0 ? max_untimed_launches : max_awaited_launches))
        break_off();
    return turn;
}

void Race::report(log::RaceTime turn, std::optional<std::uint64_t> time_ns) {
    if (outcome_) return;
    --awaited_;
    if (time_ns.value_or(0) == 0) return;
    turn.time_ns = *time_ns;
    times_.push_back(turn);
    last_timed_launch_ = launches_;
    if (times_.size() >= next_judgement_) judge();
}

void Race::withdraw(std::uint32_t contender) {
    if (outcome_) return;
    withdrawn_.set(contender);
    live_.reset(contender);
    // Those that it has beaten are back, and the times so far may settle it between them.
    if (leader_ == contender) {
        leader_ = field_.static_choice;
        live_ = (Contenders((1U << field_.contenders) - 1) & ~withdrawn_).set(leader_);
    }
    judge();
}

void Race::break_off() {
    if (!outcome_) judge();
    // Another run adds to the times only if this one could.
    if (!outcome_)
        outcome_ = last_timed_launch_ == 0 ? RaceOutcome::untimed : RaceOutcome::unfinished;
}

void Race::judge() {
    // A judgement goes through all times, so they become rarer.
    next_judgement_ = times_.size() + std::max(turns_in_block, times_.size() / 10);
    for (std::uint32_t previous = max_contenders; previous != leader_;) {
        previous = leader_;
        double greatest_gain = 0;
        for (std::uint32_t other = 0; other < max_contenders; ++other) {
            if (!live_[other] || other == previous) continue;
            const std::vector<Stratum> strata = strata_of(times_, other, previous);
            const double gain = gain_of(strata);
            if (gain >= field_.min_gain && gain > greatest_gain &&
                is_faster(strata, evidence_to_lead(strata))) {
                leader_ = other;
                greatest_gain = gain;
            } else if (cannot_gain(strata_of(times_, previous, other), field_.min_gain)) {
                live_.reset(other);
            }
        }
        if (leader_ != previous) live_.reset(previous);
    }
    // A contender that can take no launch of this run is not waited for.
    const bool is_alone = dealt_.any() && (live_ & dealt_).reset(leader_).none();
    if (!is_alone && live_.count() > 1 && times_.size() < max_times_for_each * field_.contenders)
        return;
    // A build that has displaced the static choice is still no better than an original as fast.
    if (leader_ != field_.static_choice &&
        gain_of(strata_of(times_, 0, field_.static_choice)) >= field_.min_gain &&
        gain_of(strata_of(times_, leader_, 0)) < field_.min_gain)
        leader_ = 0;
    const std::vector<Stratum> against_original = strata_of(times_, leader_, 0);
    const bool has_won =
        leader_ != field_.static_choice ||
        (gain_of(against_original) >= field_.min_gain && is_faster(against_original));
    outcome_ = has_won ? RaceOutcome::measured : RaceOutcome::inconclusive;
}

}  // namespace zeshim
