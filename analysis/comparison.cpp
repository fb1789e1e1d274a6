#include "analysis/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <deque>
#include <map>
#include <tuple>

#include "base/hash.hpp"
#include "base/short_name.hpp"

namespace zeshim {
namespace {

using Rows = std::vector<const KernelRow*>;
using KeyOf = std::string (*)(const KernelRow&);

std::int64_t spill_of(const KernelRow* row) {
    return row == nullptr ? 0 : row->launched().spill().value_or(0);
}

constexpr std::string_view region_prefix = "__omp_offloading_";

std::string abbreviated(const std::string& name) {
    constexpr std::size_t longest = 40;
    return name.size() <= longest ? name : Hash().add(name).short_hex();
}

// A region's line changes with edits above it.
std::string without_line(const std::string& name) {
    const std::string symbol = pairing_symbol(name);
    return symbol.starts_with(region_prefix) ? symbol.substr(0, symbol.rfind("_l")) : symbol;
}

bool is_lambda(const KernelRow& row) {
    return row.short_name.find_first_of("#:") != std::string::npos &&
           !is_openmp_region(row.record.name);
}

// A lambda's number shifts when another is put in before it, and its line with any edit above it.
// Even its machine code may then take its arguments from other registers, but the counts stay.
std::string code_key(const KernelRow& row, const Figures& build) {
    if (!is_lambda(row) || build.traffic().value_or(0) == 0) return {};
    return fmt::format("{} {} {} {} {}", row.record.device, build.spill().value_or(0),
                       build.private_bytes.value_or(0), build.loop_accesses().value_or(0),
                       build.traffic().value_or(0));
}

std::string_view without_number(std::string_view short_name) {
    return short_name.substr(0, short_name.find_first_of("#:@"));
}

// From the surest sign of being the same kernel to the weakest. An empty key pairs nothing.
constexpr std::array<KeyOf, 9> pairing_keys{
    [](const KernelRow& row) { return row.record.kernel_id; },
    [](const KernelRow& row) {
        return fmt::format("{} {} {}", row.record.device, row.record.module_hash, row.record.name);
    },
    [](const KernelRow& row) {
        const std::string code = code_key(row, row.launched());
        return code.empty() ? code : code + ' ' + pairing_symbol(row.record.name);
    },
    [](const KernelRow& row) { return code_key(row, row.launched()); },
    [](const KernelRow& row) { return code_key(row, row.record.before); },
    [](const KernelRow& row) { return row.record.device + ' ' + pairing_symbol(row.record.name); },
    [](const KernelRow& row) { return row.record.device + ' ' + without_line(row.record.name); },
    [](const KernelRow& row) { return without_line(row.record.name); },
    // Nothing has read the code of a healthy kernel.
    [](const KernelRow& row) {
        const bool is_healthy_lambda = is_lambda(row) && !row.is_under_pressure();
        return is_healthy_lambda
                   ? fmt::format("{} {}", row.record.device, without_number(row.short_name))
                   : "";
    },
};

// Beside a figure that its driver rounded up, an exact one tells something only if rounded too.
std::int64_t comparable_spill(const KernelRow& row, const KernelRow& other) {
    const auto bytes = static_cast<std::uint64_t>(spill_of(&row));
    const bool round = bytes > 0 && other.record.spill_rounded && !row.record.spill_rounded;
    return static_cast<std::int64_t>(round ? std::bit_ceil(bytes) : bytes);
}

KernelPair paired(const KernelRow& before, const KernelRow& after) {
    if (!before.launched().spill_bytes || !after.launched().spill_bytes) {
        return {&before, &after, Change::unknown};
    }
    const bool same_bytes = comparable_spill(before, after) == comparable_spill(after, before);
    const std::int64_t growth = same_bytes ? 0 : spill_of(&after) - spill_of(&before);
    const Figures& was = before.launched();
    const Figures& is = after.launched();
    const auto traffic = traffic_of_both(was, is);
    const bool same_traffic = traffic
                                  ? traffic->first == traffic->second
                                  : was.private_bytes.value_or(0) == is.private_bytes.value_or(0);
    if (same_bytes && same_traffic) return {&before, &after};
    const bool is_hurt = spills_more(is, was);
    return {&before, &after, is_hurt ? Change::hurt : Change::helped, growth};
}

// Moves rows with equal keys from the two lists to `pairs`, in their order.
void pair_by(const auto& key_of, Rows& before, Rows& after, std::vector<KernelPair>& pairs) {
    std::map<std::string, std::deque<const KernelRow**>> waiting;
    for (const KernelRow*& row : before) waiting[key_of(*row)].push_back(&row);
    waiting.erase("");
    for (const KernelRow*& row : after) {
        const auto found = waiting.find(key_of(*row));
        if (found == waiting.end() || found->second.empty()) continue;
        pairs.push_back(paired(**found->second.front(), *row));
        *found->second.front() = nullptr;
        found->second.pop_front();
        row = nullptr;
    }
    std::erase(before, nullptr);
    std::erase(after, nullptr);
}

}  // namespace

Rows worst_of_each_kernel(const Job& job) {
    Rows rows;
    for (const KernelRow& row : job.kernels) rows.push_back(&row);
    std::ranges::stable_sort(rows, std::greater{}, spill_of);
    std::set<std::string_view> seen;
    std::erase_if(rows,
                  [&](const KernelRow* row) { return !seen.insert(row->record.kernel_id).second; });
    return rows;
}

// OpenMP names a region __omp_offloading_<disk>_<inode>_<function>_l<line>, of which the first two
// change with every checkout.
std::string pairing_symbol(const std::string& name) {
    const std::size_t inode = name.find('_', region_prefix.size());
    const std::size_t function = inode == name.npos ? inode : name.find('_', inode + 1);
    const std::size_t line = name.rfind("_l");
    if (!name.starts_with(region_prefix) || line == name.npos || function >= line)
        return abbreviated(name);
    return fmt::format("{}0_0_{}{}", region_prefix,
                       abbreviated(name.substr(function + 1, line - function - 1)),
                       name.substr(line));
}

std::string_view name_of(Change change) {
    return std::array{"hurt", "helped", "gained", "lost", "unchanged", "unknown"}.at(
        std::size_t(change));
}

bool KernelPair::decision_changed() const {
    const auto has_decision = [](const KernelRow* row) {
        return row && !row->record.decision.empty();
    };
    return has_decision(before) && has_decision(after) && before->outcome() != after->outcome();
}

std::vector<std::string> KernelPair::costs() const {
    if (change != Change::helped) return {};
    const Figures& was = before->launched();
    const Figures& is = after->launched();
    constexpr double noticeable = 1.05;
    std::vector<std::string> costs;
    if (before_occupancy && after_occupancy && after_occupancy->share < before_occupancy->share) {
        costs.emplace_back("occupancy");
    }
    if (is.simd && is.simd < was.simd) costs.emplace_back("width");
    if (was.instructions && is.instructions && *is.instructions > *was.instructions * noticeable) {
        costs.emplace_back("instructions");
    }
    return costs;
}

std::vector<KernelPair> compare(const Job& before, const Job& after) {
    Rows old_rows = worst_of_each_kernel(before);
    Rows new_rows = worst_of_each_kernel(after);
    std::vector<KernelPair> pairs;
    for (const KeyOf key_of : pairing_keys) {
        // Among variants of one name, those that spill alike are taken to be the same.
        const auto with_spill = [key_of](const KernelRow& row) {
            const std::string key = key_of(row);
            return key.empty() ? key : fmt::format("{} {}", spill_of(&row), key);
        };
        pair_by(with_spill, old_rows, new_rows, pairs);
        pair_by(key_of, old_rows, new_rows, pairs);
    }
    for (const KernelRow* row : new_rows) {
        pairs.push_back({nullptr, row, Change::gained, spill_of(row)});
    }
    for (const KernelRow* row : old_rows) {
        pairs.push_back({row, nullptr, Change::lost, -spill_of(row)});
    }
    for (KernelPair& pair : pairs) {
        if (pair.before)
            pair.before_occupancy = occupancy_of(*pair.before, before.device_of(*pair.before));
        if (pair.after)
            pair.after_occupancy = occupancy_of(*pair.after, after.device_of(*pair.after));
    }
    std::ranges::stable_sort(pairs, {}, [](const KernelPair& pair) {
        return std::tuple(pair.change, -std::abs(pair.growth_bytes),
                          std::string_view(pair.either().name));
    });
    return pairs;
}

ComparisonTotals totals_of(const std::vector<KernelPair>& pairs) {
    ComparisonTotals totals;
    for (const KernelPair& pair : pairs) {
        ++totals.counts.at(std::size_t(pair.change));
        totals.changed_decisions += pair.decision_changed() ? 1 : 0;
        totals.helped_at_a_cost += pair.costs().empty() ? 0 : 1;
        if (pair.before == nullptr || pair.after == nullptr || pair.change == Change::unknown)
            continue;
        totals.before_spill_bytes += spill_of(pair.before);
        totals.after_spill_bytes += spill_of(pair.after);
        totals.before_stack_bytes += pair.before->launched().stack_bytes.value_or(0);
        totals.after_stack_bytes += pair.after->launched().stack_bytes.value_or(0);

        if (const auto traffic = traffic_of_both(pair.before->launched(), pair.after->launched())) {
            totals.before_traffic += traffic->first;
            totals.after_traffic += traffic->second;
        }
    }
    return totals;
}

}  // namespace zeshim
