#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace zeshim {

// A set of ranks, kept as ranges so that "all ranks" takes no more room than one rank.
class RankSet {
public:
    // Reads what `list` writes. Throws std::runtime_error.
    static RankSet parse(std::string_view list);

    void add(std::uint32_t rank) { add_range(rank, rank); }
    void add(const RankSet& other);

    bool empty() const { return ranges_.empty(); }
    bool contains(std::uint32_t rank) const;
    std::uint64_t size() const;
    std::string list() const;       // "0-3,7"
    std::string described() const;  // "rank 7", "ranks 0-3,7", cut short if it is long

    bool operator==(const RankSet&) const = default;

private:
    void add_range(std::uint32_t first, std::uint32_t last);

    std::vector<std::pair<std::uint32_t, std::uint32_t>> ranges_;  // sorted, and not touching
};

}  // namespace zeshim
