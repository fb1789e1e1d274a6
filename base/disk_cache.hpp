#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/bytes.hpp"
#include "base/file_lock.hpp"
#include "base/hash.hpp"

namespace zeshim {

// Raise this version when an entry's layout, its key or its meaning changes.
inline constexpr std::uint32_t cache_version = 13;

inline constexpr std::size_t max_entry_bytes = 2 * max_module_bytes;

// A folder of checksummed blobs by key, shared between threads and processes. The cache holds no
// descriptor between calls. The constructor touches no file; any other call throws
// std::system_error for a folder that cannot be used or trusted.
class DiskCache {
public:
    struct Usage {
        std::uint64_t entries = 0;
        std::uint64_t bytes = 0;  // each entry rounded up to 4 KiB, as the cap counts it
    };

    DiskCache(std::string dir, std::uint64_t max_bytes);

    // Returns nothing if the entry is missing, damaged, untrusted or of another version.
    std::optional<Bytes> load(const Hash& key) const;
    // Marks the entry as used without reading it. Returns false if there is no such entry.
    bool touch(const Hash& key) const;
    // Evicts the least recently used entries to make room. A payload that would fill the cache is
    // not stored.
    void store(const Hash& key, ByteView payload) const;
    // Returns the right to make the entry for this key, or nothing while another thread or process
    // has that right.
    std::optional<FileLock> try_lease(const Hash& key) const;

    std::vector<Hash> keys() const;
    Usage usage() const;
    // Removes all entries, and returns their usage. Files that the cache did not write stay.
    Usage clear() const;

private:
    std::string dir_;
    std::uint64_t max_bytes_;
};

}  // namespace zeshim
