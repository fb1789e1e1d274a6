#pragma once

#include <memory>
#include <optional>

#include "base/file.hpp"
#include "base/hash.hpp"

namespace zeshim {

// A lock on the byte of a file that belongs to a key, against threads and processes alike. It ends
// with its holder, however that ends. It needs no descriptor: the lock belongs to the open file,
// which a mapping keeps open.
class FileLock {
public:
    enum class Kind : bool {
        shared,     // a forked child holds it too
        exclusive,  // a forked child does not
    };

    FileLock() = default;

    // Empty while another holds it. On a file system without locks it holds nothing.
    static std::optional<FileLock> try_lock(const File& file, const Hash& key, Kind kind);
    // Empty on a file system without locks.
    static std::optional<bool> is_locked(const File& file, const Hash& key);

    bool held() const { return mapping_ != nullptr; }

private:
    struct Unmap {
        void operator()(void* mapping) const;
        pid_t owner;  // 0 if every process that has the object has the mapping
    };
    std::unique_ptr<void, Unmap> mapping_;
};

}  // namespace zeshim
