#include "analysis/selection.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <tuple>

#include "analysis/names.hpp"
#include "analysis/occupancy.hpp"
#include "policies/config/spelling.hpp"
#include "policies/device.hpp"

namespace zeshim {
namespace {

bool any_matches(const std::vector<std::string>& globs, const std::string& name) {
    return std::ranges::any_of(globs,
                               [&](const std::string& glob) { return matches_glob(glob, name); });
}

bool is_on(const log::Kernel& record, const std::vector<std::string>& devices) {
    const DeviceInfo device{record.device, record.device_name, record.device_id};
    return std::ranges::any_of(
        devices, [&](const std::string& pattern) { return matches_device(pattern, device); });
}

bool matches(const KernelRow& row, const KernelFilter& filter) {
    const log::Kernel& record = row.record;
    return (filter.kernels.empty() || is_named(row, filter.kernels)) &&
           !is_named(row, filter.excluded) &&
           (filter.devices.empty() || is_on(record, filter.devices)) &&
           (filter.decisions.empty() || any_matches(filter.decisions, row.decision())) &&
           record.before.spill_bytes.value_or(0) >= filter.min_spill &&
           (!filter.still_spilling || row.still_spills()) &&
           (!filter.launched || row.launches.launches > 0);
}

struct SortKey {
    std::string_view name;
    double (*badness)(const KernelRow&, const Job&);
};

template <std::optional<std::uint32_t> Figures::*figure>
double launched_figure(const KernelRow& row, const Job& /*job*/) {
    return (row.launched().*figure).value_or(0);
}

constexpr std::array all_sort_keys{
    SortKey{"impact", [](const KernelRow& row, const Job&) { return row.spill_times_launches(); }},
    SortKey{"spill", launched_figure<&Figures::spill_bytes>},
    SortKey{"loops", launched_figure<&Figures::loop_spill_accesses>},
    SortKey{"traffic", launched_figure<&Figures::spill_traffic>},
    SortKey{"instructions", launched_figure<&Figures::instructions>},
    SortKey{"pressure", launched_figure<&Figures::peak_live_registers>},
    SortKey{"launches", [](const KernelRow& row,
                           const Job&) { return static_cast<double>(row.launches.launches); }},
    SortKey{"time", [](const KernelRow& row,
                       const Job&) { return static_cast<double>(row.launches.device_time_ns); }},
    SortKey{"occupancy",
            [](const KernelRow& row, const Job& job) {
                const auto occupancy = occupancy_of(row, job.device_of(row));
                return occupancy ? 1 - occupancy->share : -1;
            }},
    SortKey{"cost", [](const KernelRow& row, const Job&) { return row.record.cost_ms; }},
    SortKey{"name", nullptr},
};

// Among equals: what still spills, then what was cured, each by its weight.
std::array<double, 5> weight_of(const KernelRow& row, double badness) {
    const double launches = static_cast<double>(row.launches.launches);
    const double before = row.record.before.spill_bytes.value_or(0);
    const double still = row.launched().spill_bytes.value_or(0);
    return {badness, still, before * launches, before, launches};
}

}  // namespace

void keep_matching(Job& job, const KernelFilter& filter) {
    std::erase_if(job.kernels, [&](const KernelRow& row) { return !matches(row, filter); });
    std::set<std::pair<std::string, std::string>> kept;
    for (const KernelRow& row : job.kernels) {
        if (row.ranks_disagree) kept.emplace(row.name, row.record.device);
    }
    std::erase_if(job.disagreements, [&](const Disagreement& disagreement) {
        return !kept.contains({disagreement.name, disagreement.device});
    });
}

std::vector<std::string> sort_keys() {
    std::vector<std::string> names;
    for (const SortKey& key : all_sort_keys) names.emplace_back(key.name);
    return names;
}

void sort_kernels(Job& job, const std::string& key) {
    const auto badness = std::ranges::find(all_sort_keys, key, &SortKey::name)->badness;
    const auto weight = [&](const KernelRow& row) {
        return badness == nullptr ? std::array<double, 5>{} : weight_of(row, badness(row, job));
    };
    const auto label = [](const KernelRow& row) {
        return std::tie(row.short_name, row.record.device, row.record.kernel_id,
                        row.record.decision);
    };
    std::sort(job.kernels.begin(), job.kernels.end(), [&](const KernelRow& a, const KernelRow& b) {
        const auto weight_a = weight(a);
        const auto weight_b = weight(b);
        return weight_a != weight_b ? weight_a > weight_b : label(a) < label(b);
    });
}

}  // namespace zeshim
