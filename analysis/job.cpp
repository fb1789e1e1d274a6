#include "analysis/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <unordered_set>

#include "analysis/races.hpp"
#include "base/text.hpp"

namespace zeshim {
namespace {

std::uint64_t count_kernels(const std::vector<KernelRow>& rows, bool (*counts)(const KernelRow&)) {
    std::unordered_set<std::string_view> ids;
    for (const KernelRow& row : rows) {
        if (counts(row)) ids.insert(row.record.kernel_id);
    }
    return ids.size();
}

std::string side_text(const KernelRow& row) {
    const Figures& figures = row.preferred();
    return fmt::format("{}, spill {}, {} registers, SIMD{}", row.search_outcome(),
                       spill_text(figures, row.record.spill_rounded),
                       figure_text(figures.registers), figure_text(figures.simd));
}

// Variants that every rank builds, such as one kernel with several constants, are no disagreement.
// Nor are drivers that differ but give the same figures.
std::vector<Disagreement::Side> sides_of(const std::vector<KernelRow*>& rows) {
    struct Members {
        RankSet ranks;
        std::set<std::string> drivers;
    };
    std::map<std::string, Members> by_outcome;
    for (const KernelRow* row : rows) {
        Members& members = by_outcome[side_text(*row)];
        members.ranks.add(row->ranks);
        members.drivers.insert(row->record.driver_version);
    }
    std::vector<Disagreement::Side> sides;
    bool differ = false;
    for (const auto& [outcome, members] : by_outcome) {
        const std::string drivers =
            joined({members.drivers.begin(), members.drivers.end()}, " and ");
        sides.push_back({fmt::format("{}, driver {}", outcome, drivers), members.ranks});
        differ = differ || members.ranks != sides.front().ranks;
    }
    if (!differ) return {};
    std::ranges::stable_sort(sides, std::greater{}, [](auto& side) { return side.ranks.size(); });
    return sides;
}

}  // namespace

std::uint64_t KernelRow::rebuilt_launches() const {
    return runs_rebuilt() ? std::min(launches.rebuilt_launches, launches.launches) : 0;
}

std::uint64_t KernelRow::original_launches() const {
    const std::uint64_t rest = launches.launches - rebuilt_launches();
    return rest - std::min(rest, launches.raced_launches);
}

const Figures& KernelRow::launched() const {
    if (original_launches() == 0) return preferred();
    const bool rebuilt_is_worse =
        rebuilt_launches() > 0 && spills_more(record.after, record.before);
    return rebuilt_is_worse ? record.after : record.before;
}

const log::Candidate* KernelRow::offer() const {
    const auto found =
        std::ranges::find(candidates, log::offered_outcome, &log::Candidate::outcome);
    return found == candidates.end() ? nullptr : &*found;
}

Language KernelRow::language() const {
    const auto names = names_of(Language{});
    const auto* const stated = std::ranges::find(names, record.language.value_or(""));
    return stated == names.end() ? language_of(record.name)
                                 : static_cast<Language>(stated - names.begin());
}

double KernelRow::bytes_times_launches() const {
    const auto rebuilt = static_cast<double>(rebuilt_launches());
    return rebuilt * static_cast<double>(pressure_bytes(record.after)) +
           (static_cast<double>(launches.launches) - rebuilt) *
               static_cast<double>(pressure_bytes(record.before));
}

std::optional<double> KernelRow::mean_time_ns() const {
    if (launches.timed_launches == 0) return std::nullopt;
    return static_cast<double>(launches.device_time_ns) /
           static_cast<double>(launches.timed_launches);
}

std::optional<std::uint32_t> KernelRow::group_items() const {
    if (launches.max_group_items > 0) return launches.max_group_items;
    if (record.for_group_items) return record.for_group_items;
    return record.required_group_items == 0U ? std::nullopt : record.required_group_items;
}

std::string KernelRow::outcome() const {
    const std::string groups =
        record.for_group_items ? fmt::format(" for groups of {}", *record.for_group_items) : "";
    return (is_unused() ? "unused: " + record.build : search_outcome()) + groups;
}

std::string KernelRow::search_outcome() const {
    if (is_rebuilt())
        return (record.applied ? "rebuilt: " : "would rebuild: ") +
               record.builds_by_size.value_or(record.build);
    if (record.reason.empty() || record.reason == "no_spill") return record.decision;
    return fmt::format("{}: {}", record.decision, record.reason);
}

const log::Device* Job::device_of(const KernelRow& row) const {
    const auto found = std::ranges::find_if(devices, [&](const log::Device& device) {
        return device.device == row.record.device && device.device_id == row.record.device_id &&
               device.driver_version == row.record.driver_version;
    });
    return found == devices.end() ? nullptr : &*found;
}

Totals totals_of(const std::vector<KernelRow>& rows) {
    Totals totals{
        count_kernels(rows, [](const KernelRow&) { return true; }),
        count_kernels(rows, [](const KernelRow& row) { return row.spilled(); }),
        count_kernels(rows,
                      [](const KernelRow& row) { return row.runs_rebuilt() && !row.is_unused(); }),
        count_kernels(rows,
                      [](const KernelRow& row) { return row.is_rebuilt() && !row.runs_rebuilt(); }),
        count_kernels(
            rows, [](const KernelRow& row) { return row.still_spills() && !row.was_dropped(); }),
        count_kernels(rows, [](const KernelRow& row) { return row.record.decision == "unknown"; }),
        count_kernels(rows, [](const KernelRow& row) { return row.is_unused(); }),
        count_kernels(rows, [](const KernelRow& row) { return row.is_rescued(); }),
        count_kernels(rows, [](const KernelRow& row) { return row.was_dropped(); })};
    totals.private_in_loops =
        count_kernels(rows, [](const KernelRow& row) { return row.has_private_loops(); });
    for (const KernelRow& row : rows) {
        totals.launches += row.launches.launches;
        totals.fallback_launches += row.launches.fallback_launches;
        totals.emulated_launches += row.launches.emulated_launches;
    }
    return totals;
}

std::uint64_t pressure_bytes(const Figures& build) {
    return std::uint64_t{build.spill().value_or(0)} +
           (build.loop_private_accesses > 0U ? build.private_bytes.value_or(0) : 0);
}

std::optional<std::pair<std::uint32_t, std::uint32_t>> traffic_of_both(const Figures& one,
                                                                       const Figures& other) {
    const bool is_read = !one.has_unread_private_memory() && !other.has_unread_private_memory();
    if (!is_read && one.private_bytes.value_or(0) != other.private_bytes.value_or(0))
        return std::nullopt;
    const auto ones = is_read ? one.traffic() : one.of_spill(&Figures::spill_traffic);
    const auto others = is_read ? other.traffic() : other.of_spill(&Figures::spill_traffic);
    return ones && others ? std::optional(std::pair(*ones, *others)) : std::nullopt;
}

bool spills_more(const Figures& one, const Figures& other) {
    const auto traffic = traffic_of_both(one, other);
    if (traffic && traffic->first != traffic->second) return traffic->first > traffic->second;
    const auto bytes_of = [](const Figures& build) {
        return std::uint64_t{build.spill().value_or(0)} + build.private_bytes.value_or(0);
    };
    return traffic ? one.spill() > other.spill() : bytes_of(one) > bytes_of(other);
}

std::vector<Disagreement> find_disagreements(std::vector<KernelRow>& rows) {
    using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
    std::map<Key, std::vector<KernelRow*>> same_kernel;
    for (KernelRow& row : rows) {
        if (row.ranks.empty() || row.record.module_hash.empty() || row.record.for_group_items)
            continue;
        same_kernel[{row.record.name, row.record.device, row.record.module_hash}].push_back(&row);
    }
    std::vector<Disagreement> found;
    for (const auto& [key, group] : same_kernel) {
        if (group.size() < 2) continue;
        // Ranks with launches of other sizes run other builds, and yet agree.
        const auto agrees_with_all = [&rows = group](const KernelRow* one) {
            return std::ranges::all_of(rows, [&](const KernelRow* other) {
                return one->record.before == other->record.before &&
                       have_same_winners(one->races, other->races);
            });
        };
        if (std::ranges::all_of(group, agrees_with_all)) continue;
        std::vector<Disagreement::Side> sides = sides_of(group);
        if (sides.empty()) continue;
        for (KernelRow* row : group) row->ranks_disagree = true;
        const KernelRow& first = *group.front();
        found.push_back({first.name, first.short_name, first.record.device,
                         first.record.module_hash, std::move(sides)});
    }
    return found;
}

std::string spill_text(const Figures& figures, bool rounded) {
    return (rounded && figures.spill() > 0U ? "~" : "") + figure_text(figures.spill());
}

std::string occupancy_text(const std::optional<Occupancy>& occupancy) {
    return occupancy ? fmt::format("{:.0f}%", occupancy->share * 100) : "?";
}

std::string group_text(const log::GroupCount& group) {
    return group.x == 0 ? "other" : fmt::format("{}x{}x{}", group.x, group.y, group.z);
}

std::string duration_text(double nanoseconds) {
    if (nanoseconds < 1e3) return fmt::format("{:.0f} ns", nanoseconds);
    if (nanoseconds < 1e6) return fmt::format("{:.1f} us", nanoseconds / 1e3);
    if (nanoseconds < 1e9) return fmt::format("{:.2f} ms", nanoseconds / 1e6);
    return fmt::format("{:.2f} s", nanoseconds / 1e9);
}

}  // namespace zeshim
