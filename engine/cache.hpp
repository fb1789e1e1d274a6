#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <set>

#include "base/disk_cache.hpp"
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

// All that a process keeps of its searches. It is on disk, where ranks and later runs find it too.
// A process that has no usable folder keeps it in memory.
class Cache {
public:
    // The right to make what belongs under a key.
    using Lease = std::shared_ptr<const void>;

    explicit Cache(Host& host) : host_(host) {}

    bool is_on_disk() const;

    std::optional<Bytes> load(const Hash& key);
    void store(const Hash& key, ByteView payload);
    // Counts as a use of the entry, which it does not read. Returns false if there is none.
    bool touch(const Hash& key);
    // Returns null while another thread or process has the lease.
    Lease try_lease(const Hash& key);

    template <typename Entry>
    std::optional<Entry> load_entry(const Hash& key) {
        return decode_entry<Entry>(load(key));
    }

    template <typename Entry>
    void store_entry(const Hash& key, const Entry& entry) {
        store(key, as_bytes(fields::encode(entry)));
    }

private:
    template <typename OnDisk, typename InMemory>
    auto use(OnDisk on_disk, InMemory in_memory);

    Host& host_;
    std::atomic<bool> disk_is_unusable_ = false;

    // These are under tables_lock, so that a forked child finds them whole.
    std::map<std::string, Bytes> entries_;
    std::deque<std::string> oldest_first_;
    std::size_t bytes_ = 0;
    std::set<std::pair<pid_t, std::string>> leases_;
};

}  // namespace zeshim::engine
