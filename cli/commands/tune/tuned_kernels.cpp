#include "cli/commands/tune/tuned_kernels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/folding.hpp"
#include "analysis/races.hpp"
#include "policies/config/spelling.hpp"

namespace zeshim::cli {
namespace {

KernelKey key_of(const log::Kernel& record) {
    return {record.name, record.device == "unknown" ? record.device_name : record.device};
}

std::map<KernelKey, std::vector<const KernelRow*>> rows_by_key(const Job& job) {
    std::map<KernelKey, std::set<std::string>> modules;
    for (const KernelRow& row : job.kernels)
        modules[key_of(row.record)].insert(row.record.module_hash);
    std::map<KernelKey, std::vector<const KernelRow*>> rows;
    for (const KernelRow& row : job.kernels) {
        if (row.launches.launches == 0 ||
            !(row.spilled() || row.is_rebuilt() || !row.races.empty()))
            continue;
        KernelKey key = key_of(row.record);
        if (modules[key].size() > 1) key.module = row.record.module_hash;
        rows[key].push_back(&row);
    }
    return rows;
}

std::uint32_t promised_group(const Job& job, const log::Kernel& record, const Config& config) {
    const DeviceInfo device{.family = record.device,
                            .name = record.device_name,
                            .pci_id = record.device_id,
                            .driver_version = record.driver_version};
    std::uint32_t items = 0;
    std::set<std::string> names = job.apps;
    names.insert(job.scripts.begin(), job.scripts.end());
    for (const std::string& app : names) {
        const Subject subject{app, &device, record.module_hash, {&record.name, 1}};
        items = std::max(items, config.resolve(subject).settings.max_group_size);
    }
    return items;
}

}  // namespace

std::string KernelKey::match() const {
    return fmt::format("match = {{ device = {}, {}kernel = {} }}",
                       toml_string(glob_literal(device)),
                       module.empty() ? "" : fmt::format("module = {}, ", toml_string(module)),
                       toml_string(glob_literal(name)));
}

std::string TunedKernel::builds() const {
    const bool all_fit = races.size() == 1 && races.front().outcome == "fits";
    const bool has_winner = std::ranges::count(races, "measured", &log::Race::outcome) != 0;
    return all_fit || has_winner ? label_of(winners_by_size(races)) : "";
}

bool TunedKernel::needs_group_size() const {
    return std::ranges::any_of(races, [](const log::Race& race) {
        return Recipe::of_label(race.winner).needs_group_size();
    });
}

std::vector<TunedKernel> tuned_kernels(const Job& job, const Config& config) {
    std::vector<TunedKernel> kernels;
    for (auto& [key, rows] : rows_by_key(job)) {
        std::ranges::stable_sort(rows, std::greater{},
                                 [](const KernelRow* row) { return row->launches.device_time_ns; });
        TunedKernel& kernel = kernels.emplace_back(TunedKernel{key, rows.front()});
        for (const KernelRow* row : rows) {
            add_launches(kernel.launches, row->launches);
            for (const log::Race& race : row->races) add_race(kernel.races, race);
        }
        kernel.max_group_size = std::max(kernel.launches.max_group_items,
                                         promised_group(job, kernel.row->record, config));
    }
    std::ranges::stable_sort(kernels, std::greater{}, [](const TunedKernel& kernel) {
        return kernel.launches.device_time_ns;
    });
    return kernels;
}

}  // namespace zeshim::cli
