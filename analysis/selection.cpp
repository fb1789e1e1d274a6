#include "analysis/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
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
    return (filter.devices.empty() || is_on(record, filter.devices)) &&
           (filter.decisions.empty() || any_matches(filter.decisions, row.decision())) &&
           record.before.spill().value_or(0) >= filter.min_spill &&
           (!filter.still_spilling || row.still_spills()) &&
           (!filter.launched || row.launches.launches > 0);
}

// A part of a name picks one kernel or none, and the user is told which.
std::vector<bool> named_rows(const std::vector<KernelRow>& rows,
                             const std::vector<std::string>& patterns,
                             std::vector<std::string>& remarks) {
    std::vector<bool> is_named(rows.size());
    for (const std::string& pattern : patterns) {
        const Picked picked = pick_kernels(rows, pattern);
        const std::vector<std::string> names =
            picked.is_by_part ? picked.short_names() : std::vector<std::string>{};
        if (names.size() > 1) {
            remarks.push_back(fmt::format(
                R"("{0}" is a part of {1} names, and so picks none; "*{0}*" is a glob for several)",
                pattern, names.size()));
            continue;
        }
        if (picked.is_by_part)
            remarks.push_back(fmt::format(R"("{}" is taken for {})", pattern, names.front()));
        for (const KernelRow* row : picked.rows) is_named[row - rows.data()] = true;
    }
    return is_named;
}

struct SortKey {
    std::string_view name;
    double (*badness)(const KernelRow&, const Job&);
};

template <auto figure>
double launched_figure(const KernelRow& row, const Job& /*job*/) {
    return std::invoke(figure, row.launched()).value_or(0);
}

constexpr std::array all_sort_keys{
    SortKey{"impact", [](const KernelRow& row, const Job&) { return row.bytes_times_launches(); }},
    SortKey{"spill", launched_figure<&Figures::spill>},
    SortKey{"loops", launched_figure<&Figures::loop_accesses>},
    SortKey{"traffic", launched_figure<&Figures::traffic>},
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
    const auto before = static_cast<double>(pressure_bytes(row.record.before));
    const auto still = static_cast<double>(pressure_bytes(row.launched()));
    return {badness, still, before * launches, before, launches};
}

}  // namespace

std::vector<std::string> keep_matching(Job& job, const KernelFilter& filter) {
    std::vector<std::string> remarks;
    const std::vector<bool> is_wanted = named_rows(job.kernels, filter.kernels, remarks);
    const std::vector<bool> is_excluded = named_rows(job.kernels, filter.excluded, remarks);
    std::erase_if(job.kernels, [&](const KernelRow& row) {
        const std::size_t index = &row - job.kernels.data();
        return (!filter.kernels.empty() && !is_wanted[index]) || is_excluded[index] ||
               !matches(row, filter);
    });
    std::set<std::pair<std::string, std::string>> kept;
    for (const KernelRow& row : job.kernels) {
        if (row.ranks_disagree) kept.emplace(row.name, row.record.device);
    }
    std::erase_if(job.disagreements, [&](const Disagreement& disagreement) {
        return !kept.contains({disagreement.name, disagreement.device});
    });
    return remarks;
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
