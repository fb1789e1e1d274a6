#include "analysis/rank_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace zeshim {

RankSet RankSet::parse(std::string_view list) {
    const char* next = list.data();
    const char* const end = next + list.size();
    const auto refuse = [&] {
        throw std::runtime_error(fmt::format("\"{}\" is not a list of ranks, such as 0-3,7", list));
    };
    const auto number = [&] {
        std::uint32_t value = 0;
        const auto [rest, error] = std::from_chars(next, end, value);
        if (error != std::errc{}) refuse();
        next = rest;
        return value;
    };
    const auto takes = [&](char sign) {
        const bool found = next != end && *next == sign;
        if (found) ++next;
        return found;
    };

    RankSet ranks;
    do {
        const std::uint32_t first = number();
        const std::uint32_t last = takes('-') ? number() : first;
        if (last < first) refuse();
        ranks.add_range(first, last);
    } while (takes(','));
    if (next != end) refuse();
    return ranks;
}

bool RankSet::contains(std::uint32_t rank) const {
    const auto range =
        std::ranges::partition_point(ranges_, [&](auto& r) { return r.second < rank; });
    return range != ranges_.end() && range->first <= rank;
}

void RankSet::add(const RankSet& other) {
    for (const auto& [first, last] : other.ranges_) add_range(first, last);
}

void RankSet::add_range(std::uint32_t first, std::uint32_t last) {
    const auto from = std::partition_point(ranges_.begin(), ranges_.end(), [&](const auto& range) {
        return std::uint64_t{range.second} + 1 < first;
    });
    auto to = from;
    while (to != ranges_.end() && to->first <= std::uint64_t{last} + 1) ++to;
    if (from == to) {
        ranges_.emplace(from, first, last);
        return;
    }
    *from = {std::min(first, from->first), std::max(last, (to - 1)->second)};
    ranges_.erase(from + 1, to);
}

std::uint64_t RankSet::size() const {
    std::uint64_t count = 0;
    for (const auto& [first, last] : ranges_) count += std::uint64_t{last} - first + 1;
    return count;
}

std::string RankSet::list() const {
    std::vector<std::string> parts;
    for (const auto& [first, last] : ranges_) {
        parts.push_back(first == last ? fmt::format("{}", first)
                                      : fmt::format("{}-{}", first, last));
    }
    return joined(parts, ",");
}

std::string RankSet::described() const {
    constexpr std::size_t longest = 40;
    const std::string all = list();
    if (all.size() <= longest) return (size() == 1 ? "rank " : "ranks ") + all;
    return fmt::format("ranks {},... ({} in all)", all.substr(0, all.rfind(',', longest)), size());
}

}  // namespace zeshim
