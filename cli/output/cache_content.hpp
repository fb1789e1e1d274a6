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
    // A table of what the cache holds, and a list of what runs have missed in it.
    std::string render() const;

private:
    struct Misses {
        std::set<std::string> kernels;
        std::uint32_t latest_day = 0;
        std::string detail;  // of the latest
    };
    // The program, the device, and then the compiler or the cause.
    using Group = std::array<std::string, 3>;

    std::map<Group, std::set<std::string>> held_;
    std::map<Group, Misses> missed_;
};

}  // namespace zeshim::cli
