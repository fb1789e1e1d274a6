#include "analysis/folding.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "formats/native/binary.hpp"

namespace zeshim {
namespace {

constexpr std::size_t max_groups = 64;

// Of a kernel's searches, one that no launch was left to is told by the row of one that has some.
void fold_idle_searches(std::vector<KernelRow>& rows) {
    std::set<std::string> searched_again;
    for (const KernelRow& row : rows) {
        if (row.record.for_group_items) searched_again.insert(row.record.kernel_id);
    }
    std::map<std::string, KernelRow*> launched;
    for (KernelRow& row : rows) {
        if (row.launches.launches > 0 && searched_again.contains(row.record.kernel_id)) {
            launched.emplace(row.record.kernel_id, &row);
        }
    }
    const auto is_idle = [&](const KernelRow& row) {
        return row.launches.launches == 0 && launched.contains(row.record.kernel_id);
    };
    for (const KernelRow& row : rows) {
        if (!is_idle(row)) continue;
        KernelRow& teller = *launched[row.record.kernel_id];
        add_launches(teller.launches, row.launches);
        for (log::Candidate candidate : row.candidates) {
            if (std::ranges::count(teller.candidates, candidate.build, &log::Candidate::build) != 0)
                continue;
            if (candidate.outcome == "chosen") candidate.outcome = "beaten";
            teller.candidates.push_back(std::move(candidate));
        }
    }
    std::erase_if(rows, is_idle);
}

// A kernel that one handle or rank never launched is told by the row of one that has a verdict.
void fold_dropped_searches(std::vector<KernelRow>& rows) {
    std::set<std::string> decided;
    for (const KernelRow& row : rows) {
        if (!row.was_dropped()) decided.insert(row.record.kernel_id);
    }
    std::erase_if(rows, [&](const KernelRow& row) {
        return row.was_dropped() && row.launches.launches == 0 &&
               decided.contains(row.record.kernel_id);
    });
}

// A program may build one source twice and launch one of the builds, as Triton does where a kernel
// spills. Of builds that were all left unlaunched, the first stands for the kernel.
void fold_second_builds(std::vector<KernelRow>& rows) {
    using Source = std::tuple<std::string_view, std::string_view, std::uint32_t>;
    std::set<Source> told;
    std::set<std::string> kept;
    for (const bool wants_launches : {true, false}) {
        for (const KernelRow& row : rows) {
            if ((row.launches.launches > 0 || row.launches_unknown) != wants_launches) continue;
            const log::Kernel& record = row.record;
            const bool is_first =
                told.emplace(record.name, record.module_hash, record.device_id).second;
            if (wants_launches || is_first) kept.insert(record.kernel_id);
        }
    }
    std::erase_if(rows, [&](const KernelRow& row) { return !kept.contains(row.record.kernel_id); });
}

}  // namespace

void add_launches(log::Launches& sum, const log::Launches& more) {
#define ZESHIM_ADD(count) sum.count += more.count;
    ZESHIM_EACH(ZESHIM_ADD, launches, rebuilt_launches, fallback_launches, emulated_launches,
                raced_launches, timed_launches, device_time_ns, original_timed_launches,
                original_device_time_ns, rebuilt_timed_launches, rebuilt_device_time_ns)
#undef ZESHIM_ADD
    sum.asked_group_limit |= more.asked_group_limit;
    sum.asked_group_count |= more.asked_group_count;
    sum.max_group_items = std::max(sum.max_group_items, more.max_group_items);
    sum.max_local_argument_bytes =
        std::max(sum.max_local_argument_bytes, more.max_local_argument_bytes);
    for (const log::GroupCount& group : more.groups) {
        log::add_group(sum.groups, group, max_groups);
    }
}

void fold_rows(std::vector<KernelRow>& rows) {
    // Releases up to 1.1 logged it for OpenMP programs.
    std::erase_if(
        rows, [](const KernelRow& row) { return row.record.name == native::symbol_table_name; });
    fold_dropped_searches(rows);
    fold_idle_searches(rows);
    fold_second_builds(rows);
}

}  // namespace zeshim
