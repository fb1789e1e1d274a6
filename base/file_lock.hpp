#pragma once

#include <memory>
#include <optional>

#include "base/file.hpp"
#include "base/hash.hpp"

namespace zeshim {

// Locks one byte of a file, chosen by a key, against threads and processes alike. The lock ends
// with its holder, however the holder ends. It needs no descriptor: it belongs to the open file,
// which a mapping keeps open.
class FileLock {
public:
    enum class Kind : bool {
        shared,     // a forked child holds the lock too
        exclusive,  // a forked child does not
    };

    FileLock() = default;

    // Returns nothing while someone else holds the lock. On a file system without locks, returns a
    // FileLock that is not `held`.
    static std::optional<FileLock> try_lock(const File& file, const Hash& key, Kind kind);
    // Returns nothing on a file system without locks.
    static std::optional<bool> is_locked(const File& file, const Hash& key);

    bool held() const { return mapping_ != nullptr; }

private:
    struct Unmap {
        void operator()(void* mapping) const;
        pid_t owner;  // the only process that has the mapping; 0 if forked children have it too
    };
    std::unique_ptr<void, Unmap> mapping_;
};

}  // namespace zeshim
