#pragma once

#include <functional>
#include <string>

#include "base/disk_cache.hpp"
#include "base/pack.hpp"

// The writing side of a shared cache. Every function throws std::system_error.
namespace zeshim {

// Creates the folder if it is missing, readable for all. Throws unless this user may publish there.
void create_shared_folder(const std::string& dir);

// Adds the entries that `fill` writes, in a pack that appears whole or not at all. Any number of
// processes may publish at once, on any nodes, while others read.
void publish(const std::string& dir, const std::function<void(PackWriter&)>& fill);

// Removes the packs of every cache version, and returns the usage of this version's packs.
DiskCache::Usage clear_shared(const std::string& dir);

}  // namespace zeshim
