#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "base/disk_cache.hpp"
#include "base/pack.hpp"

namespace zeshim {

// A folder of packs that one user writes and others read, as it stood when it was opened. Reading
// takes no lock, writes nothing and opens each pack once. Any number of threads may read at once.
class SharedCache {
public:
    // What keeps a folder, a pack or an entry from being used.
    struct Trouble {
        enum class Kind : std::uint8_t { unusable, damaged, other_version };
        Kind kind;
        std::string detail;
    };
    // Returns whether the entry will do, which ends a lookup.
    using Taker = std::function<bool(Bytes)>;

    // A folder or a pack that cannot be opened or trusted is listed in `troubles`.
    explicit SharedCache(std::string dir);

    const std::string& dir() const { return dir_; }
    const std::vector<Trouble>& troubles() const { return troubles_; }
    // The newest pack comes first.
    const std::list<Pack>& packs() const { return packs_; }
    // Returns the paths of the packs that are trusted, and yet cannot be read.
    const std::vector<std::string>& damaged_packs() const { return damaged_packs_; }

    // Offers the key's entries to `take`, newest pack first. Sets `trouble` if an entry cannot be
    // read. Throws std::system_error if a pack is no longer there to read; a new SharedCache may
    // then succeed.
    bool find(const Hash& key, const Taker& take, std::optional<Trouble>& trouble) const;
    // Reads only each pack's index, and no entry.
    bool has(const Hash& key) const;
    DiskCache::Usage usage() const;

private:
    bool open_packs();
    void open_pack(const File& folder, const std::string& name);

    std::string dir_;
    std::list<Pack> packs_;
    std::vector<std::string> damaged_packs_;
    std::vector<Trouble> troubles_;
};

// Returns a name that sorts after those of all earlier packs.
std::string new_pack_name();
// Accepts the pack names of any cache version.
bool is_pack_name(std::string_view name);

// Throws std::system_error unless the folder's owner alone can change what it holds.
File open_shared_folder(const std::string& dir);

}  // namespace zeshim
