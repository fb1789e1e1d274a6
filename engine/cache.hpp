#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <set>

#include "base/disk_cache.hpp"
#include "base/shared_cache.hpp"
#include "formats/encoding.hpp"

namespace zeshim::engine {

// An entry that does not decode counts as missing.
template <typename Entry>
std::optional<Entry> decode_entry(const std::optional<Bytes>& bytes) {
    try {
        return bytes ? std::optional(fields::decode<Entry>(as_text(*bytes))) : std::nullopt;
    } catch (const FormatError&) {
        return std::nullopt;
    }
}

class Host;

// What a series of lookups has met in shared caches.
struct SharedUse {
    std::optional<std::string> served_by;  // the folder of the cache that had an entry
    std::optional<SharedCache::Trouble> trouble;
};

// Holds the results of a process's searches on disk, where other ranks and later runs find them
// too, or in memory if no folder is usable. Shared caches are tried first, and are never written.
class Cache {
public:
    // The right to make the entry for one key.
    using Lease = std::shared_ptr<const void>;

    explicit Cache(Host& host) : host_(host) {}

    bool is_on_disk() const;

    // Offers each cache's entry for the key to `take`, and returns true once it accepts one.
    bool find(const Hash& key, const SharedCache::Taker& take, SharedUse& use);
    // Returns the first problem that keeps a shared cache, or a part of one, from being read.
    std::optional<SharedCache::Trouble> shared_trouble();
    // Ignores the shared caches.
    std::optional<Bytes> load(const Hash& key);
    void store(const Hash& key, ByteView payload);
    // Marks the entry as used without reading it. Returns false if there is no such entry.
    bool touch(const Hash& key);
    // Returns null while another thread or process has the lease.
    Lease try_lease(const Hash& key);
    // Returns null if another thread or process has kept the lease for all of that time.
    Lease lease_within(const Hash& key, int milliseconds);

    template <typename Entry>
    std::optional<Entry> load_entry(const Hash& key) {
        return decode_entry<Entry>(load(key));
    }

    template <typename Entry>
    void store_entry(const Hash& key, const Entry& entry) {
        store(key, as_bytes(fields::encode(entry)));
    }

private:
    using SharedCaches = std::list<SharedCache>;

    // Opens the shared caches at the first call, and again if they are still the `stale` ones.
    std::shared_ptr<const SharedCaches> shared(const SharedCaches* stale = nullptr);
    bool find_shared(const Hash& key, const SharedCache::Taker& take, SharedUse& use);
    template <typename OnDisk, typename InMemory>
    auto use(OnDisk on_disk, InMemory in_memory);

    Host& host_;
    std::atomic<bool> disk_is_unusable_ = false;

    // These members are under tables_lock, so that a forked child finds them consistent.
    std::shared_ptr<const SharedCaches> shared_;
    std::map<std::string, Bytes> entries_;
    std::deque<std::string> oldest_first_;
    std::size_t bytes_ = 0;
    std::set<std::pair<pid_t, std::string>> leases_;
};

}  // namespace zeshim::engine
