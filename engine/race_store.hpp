// What the cache keeps of the race of one size class, for later runs and for other ranks.
#pragma once

#include "engine/host.hpp"

namespace zeshim::engine {

struct StoredRace {
    std::string run;      // that stored it
    std::string outcome;  // empty while it goes on
    std::uint32_t winner = 0;
    std::vector<log::RaceTime> times;

    bool has_verdict() const { return !outcome.empty(); }
    ZESHIM_FIELDS(run, outcome, winner, times)
};

class RaceStore {
public:
    // With `is_own_run_only`, what other runs have stored counts as nothing.
    RaceStore(Host& host, const Hash& key, bool is_own_run_only)
        : host_(host), key_(key), is_own_run_only_(is_own_run_only) {}

    StoredRace load() const;

    // Stores the verdict, unless another process has stored one first. Returns that one.
    std::optional<StoredRace> settle(StoredRace verdict) const;

    // Stores the times, which begin with the `loaded` ones, unless another process has added to
    // those. Ranks run the same builds at the same moments, so their times are no further evidence.
    void add_times(std::vector<log::RaceTime> times, std::size_t loaded) const;

private:
    Host& host_;
    Hash key_;
    bool is_own_run_only_;
};

}  // namespace zeshim::engine
