#pragma once

#include <bitset>
#include <optional>
#include <random>
#include <span>

#include "formats/log/records.hpp"

namespace zeshim {

ZESHIM_NAMED_ENUM(RaceOutcome,
                  measured,      // the leader has beaten the static choice, or the original
                  inconclusive,  // no build gains enough, or the most launches are spent
                  untimed,       // its launches could not be timed
                  unfinished,    // the launches ended first, and the next run goes on with it
                  fits)          // the launches fit the device, and so needed no race

// Decides which of a kernel's builds runs each launch of one size class, until one has won.
//
// Launches are dealt out in blocks, a few to each contender in random order, and are compared only
// within their block. So neither drift nor input that alternates can favour a build. The first
// launches of a run, and those in a list that may be replayed, have nothing like them in that run.
// Each of them is in a block with the launch at the same position in other runs.
class Race {
public:
    static constexpr std::size_t max_contenders = 8;
    using Contenders = std::bitset<max_contenders>;

    struct Field {
        std::size_t contenders = 0;  // of which the first is the original
        std::uint32_t static_choice = 0;
        double min_gain = 0;
    };

    // A launch that can be timed.
    struct Launch {
        std::uint32_t shape = 0;  // a hash of its group size, group count and local memory
        std::uint64_t items = 0;
        bool may_be_replayed = false;
    };

    struct Turn {
        std::uint32_t contender = 0;
        std::optional<log::RaceTime> to_time;  // all but its time
    };

    // The race goes on from the times of `earlier` runs.
    Race(Field field, std::uint64_t seed, std::vector<log::RaceTime> earlier = {});

    // `takers` are the contenders that can take the launch. The static choice is one of them.
    Turn next(const std::optional<Launch>& launch, Contenders takers);
    // Comes once for each turn that was to be timed, with no time if that was lost.
    void report(log::RaceTime turn, std::optional<std::uint64_t> time_ns);
    // Takes out a contender whose build cannot run.
    void withdraw(std::uint32_t contender);
    // Judges the times once more, since no further launch will come.
    void break_off();

    // It is empty while the race goes on.
    std::optional<RaceOutcome> outcome() const { return outcome_; }
    // This is the static choice until another has beaten it.
    std::uint32_t leader() const { return leader_; }
    const std::vector<log::RaceTime>& times() const { return times_; }

private:
    // The block that is being dealt to the launches of one shape.
    struct OpenBlock {
        std::uint32_t shape = 0;
        std::uint32_t number = 0;
        std::vector<std::uint32_t> order;  // of the contenders that are still to run
        std::uint64_t last_launch = 0;
    };

    OpenBlock& block_for(std::uint32_t shape);
    std::optional<log::RaceTime> deal(const Launch& launch, Contenders running);
    std::uint32_t least_timed_in(std::uint32_t block, Contenders running);
    void judge();

    const Field field_;
    std::minstd_rand random_;
    std::vector<log::RaceTime> times_;
    std::size_t next_judgement_ = 0;  // a number of times
    std::uint32_t leader_;
    Contenders live_;
    Contenders withdrawn_;
    Contenders dealt_;  // has been able to take a launch of this run
    std::optional<RaceOutcome> outcome_;

    std::uint32_t first_launches_ = 0;
    std::uint32_t replayed_launches_ = 0;
    std::uint32_t next_block_;
    OpenBlock mixed_;  // for the shapes that have none of their own
    std::vector<OpenBlock> blocks_;
    std::vector<std::uint32_t> recent_shapes_;

    std::uint64_t launches_ = 0;
    std::uint64_t last_timed_launch_ = 0;
    std::uint32_t awaited_ = 0;
};

}  // namespace zeshim
