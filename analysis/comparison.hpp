#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/occupancy.hpp"

namespace zeshim {

// How a kernel's launched build changed between two jobs, as `spills_more` judges it.
enum class Change : std::uint8_t { hurt, helped, gained, lost, unchanged, unknown };

inline constexpr std::array all_changes{Change::hurt, Change::helped,    Change::gained,
                                        Change::lost, Change::unchanged, Change::unknown};

std::string_view name_of(Change change);

// One kernel in two jobs. A gained kernel has no `before`, and a lost kernel no `after`.
struct KernelPair {
    const KernelRow* before = nullptr;
    const KernelRow* after = nullptr;
    Change change = Change::unchanged;
    std::int64_t growth_bytes = 0;  // of the spill; a missing side counts as 0
    std::optional<Occupancy> before_occupancy;
    std::optional<Occupancy> after_occupancy;

    const KernelRow& either() const { return after != nullptr ? *after : *before; }
    bool decision_changed() const;
    // Returns what a helped kernel has given up: any of "occupancy", "width" and "instructions".
    std::vector<std::string> costs() const;
};

// Returns one row for each kernel, most spill first. If a kernel's ranks disagree, the row with the
// most spill stands for it.
std::vector<const KernelRow*> worst_of_each_kernel(const Job& job);

// Returns as much of a kernel's name as pairing needs: the name itself, or a hash if it is long.
// The symbol stays the same in another checkout, and passing it in again returns it unchanged.
std::string pairing_symbol(const std::string& name);

// Pairs kernels across a recompile, a driver update or another device; the greatest change of each
// kind comes first.
std::vector<KernelPair> compare(const Job& before, const Job& after);

struct ComparisonTotals {
    std::array<std::uint64_t, all_changes.size()> counts{};
    std::uint64_t changed_decisions = 0;
    std::uint64_t helped_at_a_cost = 0;
    // These sums cover the kernels that both jobs have, and whose spill both jobs know.
    std::uint64_t before_spill_bytes = 0;
    std::uint64_t after_spill_bytes = 0;
    std::uint64_t before_stack_bytes = 0;
    std::uint64_t after_stack_bytes = 0;
    // These sums cover spills and private memory, where both jobs know the traffic.
    std::uint64_t before_traffic = 0;
    std::uint64_t after_traffic = 0;

    std::uint64_t count(Change change) const { return counts.at(std::size_t(change)); }
};

ComparisonTotals totals_of(const std::vector<KernelPair>& pairs);

}  // namespace zeshim
