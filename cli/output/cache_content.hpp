#pragma once

#include <array>
#include <map>
#include <set>
#include <string>

#include "engine/catalog.hpp"

namespace zeshim::cli {

// A cache's catalog, summed up by program and device.
class CacheContent {
public:
    // An entry that is missing or does not decode adds nothing.
    void add(const Hash& key, const std::optional<Bytes>& catalog_entry);
    // Returns a table of what the cache holds, and a list of the misses that runs have had.
    std::string render() const;

private:
    struct Misses {
        std::set<std::string> kernels;
        std::uint32_t latest_day = 0;
        std::string detail;  // describes the latest miss
    };
    // A group is a program, a device, and the compiler (in `held_`) or the cause (in `missed_`).
    using Group = std::array<std::string, 3>;

    std::map<Group, std::set<std::string>> held_;
    std::map<Group, Misses> missed_;
};

}  // namespace zeshim::cli
