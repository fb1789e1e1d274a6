#pragma once

#include <array>
#include <bitset>
#include <random>
#include <span>

#include "formats/log/records.hpp"

namespace zeshim {

ZESHIM_NAMED_ENUM(
    RaceOutcome,
    measured,      // the leader has beaten the static choice, or is that and has beaten the rest
    inconclusive,  // the launches are spent
    untimed,       // too few launches could be compared
    unfinished)    // the launches ended first

// Which of a kernel's builds runs each of its early launches, and which has won.
//
// Launches of one shape are dealt out in blocks, a few to each contender in random order, and are
// compared only within their block. So drift, and input that alternates, cannot favour a build.
class Race {
public:
    static constexpr std::size_t max_contenders = 8;
    using Contenders = std::bitset<max_contenders>;

    struct Shape {
        std::array<std::uint32_t, 3> group_size{};
        std::array<std::uint32_t, 3> group_count{};
        std::uint64_t local_bytes = 0;

        bool operator==(const Shape&) const = default;
    };

    struct Turn {
        std::uint32_t contender = 0;
        std::optional<log::RaceTime> to_time;  // all but its time
    };

    Race(std::size_t contenders, std::uint32_t static_choice, std::uint64_t seed);

    // `shape` is empty for a launch that cannot be timed. The static choice is among the `takers`.
    Turn next(const std::optional<Shape>& shape, Contenders takers);
    // Once for each turn that was to be timed. With no time if that was lost.
    void report(log::RaceTime turn, std::optional<std::uint64_t> time_ns);
    // Its build cannot run.
    void withdraw(std::uint32_t contender);
    void stop(RaceOutcome outcome);

    // Empty while it goes on.
    std::optional<RaceOutcome> outcome() const { return outcome_; }
    // The static choice, until another has beaten it.
    std::uint32_t leader() const { return leader_; }
    const std::vector<log::RaceTime>& times() const { return times_; }

private:
    // The launches of one shape.
    struct Course {
        Shape shape;
        std::uint32_t number = 0;
        std::uint32_t block = 0;
        std::vector<std::uint32_t> order;  // what is left of the block
        std::uint64_t last_launch = 0;
    };

    Course* course_for(const Shape& shape);
    Turn deal(Course& course, Contenders field);
    void judge();
    void stop_if_over();

    const std::uint32_t static_choice_;
    const std::uint32_t budget_;
    std::minstd_rand random_;
    std::uint32_t leader_;
    Contenders live_;
    Contenders withdrawn_;
    Contenders entered_;  // has been in a block
    Contenders warm_;     // has had its first launch, which is not timed
    bool has_loser_ = false;
    std::optional<RaceOutcome> outcome_;

    std::vector<Shape> recent_shapes_;
    std::vector<Course> courses_;
    std::uint32_t shapes_ = 0;
    std::uint32_t blocks_ = 0;
    std::uint64_t launches_ = 0;
    std::uint32_t spent_ = 0;
    std::uint32_t awaited_ = 0;
    std::uint32_t passed_over_ = 0;
    std::vector<log::RaceTime> times_;
};

// Puts the race's winner in the place of the static choice, in the kernel's record and among its
// candidates.
void crown_winner(const log::Race& race, log::Kernel& record, std::span<log::Candidate> candidates);

}  // namespace zeshim
