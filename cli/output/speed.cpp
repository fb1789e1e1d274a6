#include "cli/output/speed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/occupancy.hpp"
#include "analysis/races.hpp"

namespace zeshim::cli {
namespace {

std::string load_text(const DeviceLoad& load) {
    if (load.groups == log::uncounted_groups)
        return "some launches are indirect, and so of any size";
    return fmt::format("up to {} of {}, where the device holds {}", counted(load.groups, "group"),
                       load.group_items, with_commas(load.resident_groups));
}

bool is_chosen_otherwise(const KernelRow& row) {
    return row.record.reason == "forced" || row.is_rescued() ||
           std::ranges::any_of(row.races, is_verdict, &log::Race::outcome);
}

}  // namespace

std::vector<Section::Item> launch_sizes(const Report& report) {
    Section::Item fitting{"These launches fit the device, so their rebuilds are safe to enforce:"};
    Section::Item filling{
        "These launches fill the device, so their rebuilds can be slower. Measure them with the "
        "command below."};
    filling.code = {"zeshim tune -- APP"};
    Section::Item chosen{
        "These launches fill the device, and a rule or a race has chosen their builds:"};
    for (const KernelRow& row : report.rows) {
        const std::optional<DeviceLoad> load = greatest_load(row, report.job.device_of(row));
        if (!load) continue;
        Section::Item& open_or_chosen = is_chosen_otherwise(row) ? chosen : filling;
        (load->fills_device() ? open_or_chosen : fitting)
            .lines.push_back(fmt::format("{}: {}", heading_of(row, report), load_text(*load)));
    }
    std::vector<Section::Item> items{filling, fitting, chosen};
    std::erase_if(items, [](const Section::Item& item) { return item.lines.empty(); });
    for (Section::Item& item : items) {
        const std::size_t count = item.lines.size();
        if (report.wide || count <= usual_items) continue;
        item.lines.resize(usual_items);
        item.lines.push_back(
            fmt::format("and {} more, which --wide shows", with_commas(count - usual_items)));
    }
    if (!items.empty() && report.job.simulated)
        items.push_back({"Your card may hold more or fewer groups than the simulated device."});
    return items;
}

std::vector<Section::Item> races(const Report& report) {
    std::vector<Section::Item> items;
    for (const KernelRow& row : report.rows) {
        for (const log::Race& race : row.races) {
            std::string heading = heading_of(row, report);
            if (race.for_group_items)
                heading += fmt::format(", groups of {}", *race.for_group_items);
            if (const std::string size = size_text(race); !size.empty()) heading += ", " + size;
            Section::Item& item =
                items.emplace_back(Section::Item{fmt::format("{}: {}", heading, race_text(race))});
            const std::vector<std::vector<double>> times = times_of_main_shape(race);
            for (std::size_t i = 0; !race.times.empty() && i < times.size(); ++i)
                item.lines.push_back(
                    fmt::format("{}: {}", race.contenders[i].build, spread_text(times[i])));
        }
    }
    return items;
}

}  // namespace zeshim::cli
