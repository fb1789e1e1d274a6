#pragma once

#include <bitset>
#include <optional>
#include <random>
#include <span>

#include "formats/log/records.hpp"

namespace zeshim {

ZESHIM_NAMED_ENUM(RaceOutcome,
                  measured,      // a build beat the static choice, or that choice beat the original
                  inconclusive,  // no build gains enough, or the limit on timed launches is reached
                  untimed,       // the launches could not be timed
                  unfinished,    // the launches ended first, and the next run continues the race
                  fits)          // the launches fit the device, and so needed no race

// Decides which of a kernel's builds runs each launch of one size class, until a build has won.
//
// Launches are dealt out in blocks, a few to each contender in random order, and are compared only
// within their block. So neither drift nor input that alternates can favour a build. The first
// launches of a run, and the launches in a list that may be replayed, have no comparable launch in
// the same run. Each such launch shares a block with the launches at its position in other runs.
class Race {
public:
    static constexpr std::size_t max_contenders = 8;
    using Contenders = std::bitset<max_contenders>;

    struct Field {
        std::size_t contenders = 0;  // their number; contender 0 is the original
        std::uint32_t static_choice = 0;
        double min_gain = 0;
    };

    // A launch that can be timed.
    struct Launch {
        std::uint32_t shape = 0;  // a hash of the group size, group count and local memory
        std::uint64_t items = 0;
        bool may_be_replayed = false;
    };

    struct Turn {
        std::uint32_t contender = 0;
        std::optional<log::RaceTime> to_time;  // set if the launch is to be timed; lacks `time_ns`
    };

    // The race continues from the `earlier` times, which previous runs have taken.
    Race(Field field, std::uint64_t seed, std::vector<log::RaceTime> earlier = {});

    // Chooses the contender for a launch. `launch` is empty if it cannot be timed. `takers` are the
    // contenders that can take the launch, and must include the static choice.
    Turn next(const std::optional<Launch>& launch, Contenders takers);
    // Must be called once for each turn that was to be timed. `time_ns` is empty if it was lost.
    void report(log::RaceTime turn, std::optional<std::uint64_t> time_ns);
    // Takes out a contender whose build cannot run.
    void withdraw(std::uint32_t contender);
    // Judges the times once more and ends the race, since no further launch will come.
    void break_off();

    // Returns nothing while the race goes on.
    std::optional<RaceOutcome> outcome() const { return outcome_; }
    // The leader is the static choice until another contender has beaten it.
    std::uint32_t leader() const { return leader_; }
    const std::vector<log::RaceTime>& times() const { return times_; }

private:
    // The block that is being dealt to the launches of one shape.
    struct OpenBlock {
        std::uint32_t shape = 0;
        std::uint32_t number = 0;
        std::vector<std::uint32_t> order;  // the contenders that are still to run, last first
        std::uint64_t last_launch = 0;
    };

    OpenBlock& block_for(std::uint32_t shape);
    std::optional<log::RaceTime> deal(const Launch& launch, Contenders running);
    std::uint32_t least_timed_in(std::uint32_t block, Contenders running);
    void judge();

    const Field field_;
    std::minstd_rand random_;
    std::vector<log::RaceTime> times_;
    std::size_t next_judgement_ = 0;  // the size of `times_` at which to judge again
    std::uint32_t leader_;
    Contenders live_;
    Contenders withdrawn_;
    Contenders dealt_;  // the contenders that could take some launch of this run
    std::optional<RaceOutcome> outcome_;

    std::uint32_t first_launches_ = 0;
    std::uint32_t replayed_launches_ = 0;
    std::uint32_t next_block_;
    OpenBlock mixed_;  // for the shapes that have no block of their own
    std::vector<OpenBlock> blocks_;
    std::vector<std::uint32_t> recent_shapes_;

    std::uint64_t launches_ = 0;
    std::uint64_t last_timed_launch_ = 0;
    std::uint32_t awaited_ = 0;
};

}  // namespace zeshim
