#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/bytes.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"

namespace zeshim {

// Raise it when an entry's layout, its key or its meaning changes.
inline constexpr std::uint32_t cache_version = 2;

// Checksummed blobs by key, shared between threads and processes. It holds no descriptor between
// calls, except inside a Lease. The constructor touches no file; any other call throws
// std::system_error for a folder that cannot be used or trusted.
class DiskCache {
public:
    // The right to build one thing, against other processes. It ends with its holder, however
    // that ends, and a forked child does not inherit it.
    class Lease {
    public:
        Lease() = default;
        Lease(Lease&&) noexcept = default;
        Lease& operator=(Lease&& other) noexcept;
        ~Lease();

        // False after a timeout, or on a file system without locks: build anyway.
        bool held() const { return held_ && file_; }

    private:
        friend class DiskCache;
        Lease(File file, const Hash& key, std::uint32_t timeout_ms);
        bool owns_descriptor() const;

        File file_;
        dev_t device_ = 0;
        ino_t inode_ = 0;
        bool held_ = false;
    };

    struct Usage {
        std::uint64_t entries = 0;
        std::uint64_t bytes = 0;  // each entry rounded up to 4 KiB, as the cap counts it
    };

    static constexpr std::uint32_t default_lease_timeout_ms = 5 * 60 * 1000;

    DiskCache(std::string dir, std::uint64_t max_bytes);

    // Empty for an entry that is missing, damaged, untrusted or of another version.
    std::optional<Bytes> load(const Hash& key) const;
    // Evicts the least recently used. A payload that would fill the cache is not stored.
    void store(const Hash& key, ByteView payload) const;
    // Waits for another process that holds it. Load again afterwards.
    Lease lease(const Hash& key, std::uint32_t timeout_ms = default_lease_timeout_ms) const;

    Usage usage() const;
    // Returns what it removed. Files that the cache did not write stay.
    Usage clear() const;

private:
    std::string dir_;
    std::uint64_t max_bytes_;
};

}  // namespace zeshim
