// What the cache keeps of the race of one size class, for later runs and for other ranks.
#pragma once

#include "engine/host.hpp"
#include "policies/choice/verdicts.hpp"

namespace zeshim::engine {

struct StoredRace {
    std::string outcome;  // empty while the race goes on
    std::uint32_t winner = 0;
    std::vector<log::RaceTime> times;

    bool has_verdict() const { return is_verdict(outcome); }
    ZESHIM_FIELDS(outcome, winner, times)
};

class RaceStore {
public:
    // With `is_own_run_only`, the race has an entry that only this run's processes share. Its
    // verdict then also replaces the one that other runs see.
    RaceStore(Host& host, const Hash& key, bool is_own_run_only)
        : host_(host), common_key_(key), key_(is_own_run_only ? Hash(key).add(host.run) : key) {}

    StoredRace load() const;

    // Stores the verdict and returns nothing. If another process has stored a verdict first, this
    // returns that verdict instead.
    std::optional<StoredRace> settle(const StoredRace& verdict) const;

    // Stores `times`, of which the first `loaded` came from the cache, unless another process has
    // added to the entry meanwhile. Ranks run the same builds at the same moments, so a second
    // rank's times are no further evidence.
    void add_times(std::vector<log::RaceTime> times, std::size_t loaded) const;

private:
    Host& host_;
    Hash common_key_;
    Hash key_;
};

}  // namespace zeshim::engine
