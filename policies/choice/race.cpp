#include "policies/choice/race.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "policies/choice/rank_test.hpp"
#include "policies/reason.hpp"

namespace zeshim {
namespace {

constexpr std::uint32_t least_budget = 56;
constexpr std::uint32_t budget_for_each = 18;
constexpr std::size_t turns_in_block = 4;
constexpr std::size_t times_between_judgements = 8;
// To displace the leader. Stricter than the usual, since a race asks several times.
constexpr double significance_to_lead = 0.0005;
constexpr double least_gain_percent = 2;

// The budget would spread too thinly over more shapes.
constexpr std::size_t max_courses = 4;
constexpr std::size_t max_recent_shapes = 64;
constexpr std::uint64_t launches_until_stale = 128;

// An open race keeps launches off the fast path. A host can be far ahead of its device, though.
constexpr std::uint32_t max_passed_over = 1000;
constexpr std::uint64_t max_launches = 100'000;

// The gain, if it is beyond both the noise and the least that counts.
std::optional<double> win_of(std::span<const log::RaceTime> times, std::uint32_t one,
                             std::uint32_t other, double level) {
    const std::vector<Stratum> strata = strata_of(times, one, other);
    const double gain = gain_percent(strata);
    if (gain < least_gain_percent || chance_of_luck(strata) > level) return {};
    return gain;
}

}  // namespace

Race::Race(std::size_t contenders, std::uint32_t static_choice, std::uint64_t seed)
    : static_choice_(static_choice),
      budget_(std::max(least_budget, budget_for_each * static_cast<std::uint32_t>(contenders))),
      random_(seed),
      leader_(static_choice),
      live_((1U << contenders) - 1) {}

// A shape that comes only once can be compared with nothing, so its first launch is left alone.
Race::Course* Race::course_for(const Shape& shape) {
    const auto known = std::ranges::find(courses_, shape, &Course::shape);
    if (known != courses_.end()) return &*known;
    if (std::ranges::count(recent_shapes_, shape) == 0) {
        if (recent_shapes_.size() == max_recent_shapes)
            recent_shapes_.erase(recent_shapes_.begin());
        recent_shapes_.push_back(shape);
        return nullptr;
    }
    std::erase_if(courses_, [&](const Course& course) {
        return launches_ - course.last_launch > launches_until_stale;
    });
    if (courses_.size() == max_courses) return nullptr;
    return &courses_.emplace_back(Course{.shape = shape, .number = shapes_++});
}

Race::Turn Race::deal(Course& course, Contenders field) {
    std::erase_if(course.order, [&](std::uint32_t contender) { return !field[contender]; });
    if (course.order.empty()) {
        for (std::uint32_t contender = 0; contender < max_contenders; ++contender) {
            if (field[contender])
                course.order.insert(course.order.end(), turns_in_block, contender);
        }
        std::ranges::shuffle(course.order, random_);
        course.block = blocks_++;
        entered_ |= field;
    }
    course.last_launch = launches_;
    ++spent_;
    const std::uint32_t contender = course.order.back();
    if (!warm_[contender]) return {contender};
    course.order.pop_back();
    ++awaited_;
    return {contender, log::RaceTime{contender, course.number, course.block}};
}

Race::Turn Race::next(const std::optional<Shape>& shape, Contenders takers) {
    Turn turn{takers[leader_] ? leader_ : static_choice_};
    if (outcome_) return turn;
    ++launches_;
    const Contenders field = live_ & takers;
    Course* const course =
        shape && field.count() > 1 && spent_ < budget_ ? course_for(*shape) : nullptr;
    if (course) {
        turn = deal(*course, field);
    } else if (awaited_ == 0) {
        ++passed_over_;
    }
    warm_.set(turn.contender);
    stop_if_over();
    return turn;
}

void Race::report(log::RaceTime turn, std::optional<std::uint64_t> time_ns) {
    if (outcome_) return;
    --awaited_;
    if (time_ns > 0U) {
        turn.time_ns = *time_ns;
        times_.push_back(turn);
        if (times_.size() % times_between_judgements == 0) judge();
    }
    stop_if_over();
}

void Race::withdraw(std::uint32_t contender) {
    if (outcome_) return;
    live_.reset(contender);
    withdrawn_.set(contender);
    if (leader_ != contender) return;
    // Those that it has beaten are back, and the times so far may settle it between them.
    leader_ = static_choice_;
    live_ = (entered_ & ~withdrawn_).set(leader_);
    judge();
}

void Race::judge() {
    Contenders beaten;
    std::uint32_t successor = leader_;
    double greatest_gain = 0;
    for (std::uint32_t one = 0; one < max_contenders; ++one) {
        for (std::uint32_t other = 0; live_[one] && other < max_contenders; ++other) {
            if (other == one || !live_[other]) continue;
            const auto gain =
                win_of(times_, one, other, other == leader_ ? significance_to_lead : significance);
            if (gain) beaten.set(other);
            if (other != leader_ || gain <= greatest_gain) continue;
            successor = one;
            greatest_gain = *gain;
        }
    }
    leader_ = successor;
    has_loser_ |= beaten.any();
    live_ = (live_ & ~beaten).set(leader_);
}

void Race::stop_if_over() {
    const bool is_spent = (spent_ == budget_ && awaited_ == 0) || passed_over_ > max_passed_over ||
                          launches_ > max_launches;
    if (is_spent) judge();
    if (has_loser_ && (live_ & entered_).reset(leader_).none()) {
        stop(RaceOutcome::measured);
    } else if (is_spent) {
        stop(times_.size() >= budget_ / 2 ? RaceOutcome::inconclusive : RaceOutcome::untimed);
    }
}

void Race::stop(RaceOutcome outcome) {
    const bool has_winner = outcome == RaceOutcome::inconclusive && leader_ != static_choice_;
    if (!outcome_) outcome_ = has_winner ? RaceOutcome::measured : outcome;
}

void crown_winner(const log::Race& race, log::Kernel& record,
                  std::span<log::Candidate> candidates) {
    const auto number_of = [&](const std::string& build) -> std::uint32_t {
        return std::ranges::find(race.contenders, build, &log::RaceContender::build) -
               race.contenders.begin();
    };
    const std::uint32_t winner = number_of(race.winner);
    if (race.winner == record.build || winner == race.contenders.size()) return;
    record.detail = fmt::format(
        "{} took {:.0f}% less time than {}", race.winner,
        gain_percent(strata_of(race.times, winner, number_of(record.build))), record.build);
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

}  // namespace zeshim
