#include "engine/race_store.hpp"

namespace zeshim::engine {

StoredRace RaceStore::load() const {
    return host_.cache.load_entry<StoredRace>(key_).value_or(StoredRace{});
}

// A holder of the lease writes one small file. If it has been stopped, this process goes on alone.
std::optional<StoredRace> RaceStore::settle(const StoredRace& verdict) const {
    const Cache::Lease lease = host_.cache.lease_within(key_, 1000);
    if (StoredRace stored = load(); stored.has_verdict()) return stored;
    if (lease) host_.cache.store_entry(key_, verdict);
    if (lease && key_ != common_key_) host_.cache.store_entry(common_key_, verdict);
    return std::nullopt;
}

void RaceStore::add_times(std::vector<log::RaceTime> times, std::size_t loaded) const {
    if (times.size() == loaded) return;
    const Cache::Lease lease = host_.cache.try_lease(key_);
    if (!lease) return;
    const StoredRace stored = load();
    if (!stored.has_verdict() && stored.times.size() <= loaded)
        host_.cache.store_entry(key_, StoredRace{.times = std::move(times)});
}

}  // namespace zeshim::engine
