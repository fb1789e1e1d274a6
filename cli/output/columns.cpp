#include "cli/output/columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>

#include "analysis/occupancy.hpp"
#include "analysis/pressure.hpp"
#include "cli/output/terminal.hpp"

namespace zeshim::cli {
namespace {

template <auto member>
Cell figure(const KernelRow& row, const Job& /*job*/) {
    return {change_text(figure_text(std::invoke(member, row.record.before)),
                        figure_text(std::invoke(member, row.shown_after()))),
            std::invoke(member, row.launched())};
}

// Empty for a kernel whose machine code was not read.
template <auto member>
Cell code_figure(const KernelRow& row, const Job& job) {
    const bool is_read = row.record.before.instructions || row.record.after.instructions;
    return is_read ? figure<member>(row, job) : Cell{};
}

// Empty where neither build has any.
template <std::optional<std::uint32_t> Figures::*member>
Cell rare_figure(const KernelRow& row, const Job& job) {
    const bool has_some = row.record.before.*member > 0U || row.shown_after().*member > 0U;
    return has_some ? figure<member>(row, job) : Cell{};
}

template <std::uint64_t log::Launches::*member>
Cell count(const KernelRow& row, const Job& /*job*/) {
    const std::uint64_t number = row.launches.*member;
    return {number == 0 ? "" : with_commas(number), static_cast<double>(number)};
}

template <std::string log::Kernel::*member>
Cell field(const KernelRow& row, const Job& /*job*/) {
    return {row.record.*member};
}

Cell name(const KernelRow& row, const Job& /*job*/) { return {row.short_name}; }

Cell long_name(const KernelRow& row, const Job& /*job*/) {
    return {row.name == row.short_name ? "" : row.name};
}

Cell outcome(const KernelRow& row, const Job& /*job*/) { return {row.outcome()}; }

Cell spill(const KernelRow& row, const Job& /*job*/) {
    const log::Kernel& record = row.record;
    return {change_text(spill_text(record.before, record.spill_rounded),
                        spill_text(row.shown_after(), record.spill_rounded)),
            row.launched().spill()};
}

Cell occupancy(const KernelRow& row, const Job& job) {
    const log::Device* const device = job.device_of(row);
    const auto launched = occupancy_of(row, device);
    if (!launched) return {};
    return {change_text(occupancy_text(occupancy_of(row, row.record.before, device)),
                        occupancy_text(occupancy_of(row, row.shown_after(), device))),
            launched->share};
}

Cell pressure(const KernelRow& row, const Job& /*job*/) {
    const log::Kernel& record = row.record;
    if (!record.before.peak_live_registers && !record.after.peak_live_registers) return {};
    return {change_text(pressure_text(record.before), pressure_text(row.shown_after())),
            row.launched().peak_live_registers};
}

Cell idle_lanes(const KernelRow& row, const Job& /*job*/) {
    const double idle = 1 - active_lanes(row).value_or(1);
    return {idle > 0.5 ? fmt::format("{:.0f}%", idle * 100) : "", idle};
}

Cell limit(const KernelRow& row, const Job& job) {
    const auto known = occupancy_of(row, job.device_of(row));
    return {std::string(known && known->limit != Limit::none ? name_of(known->limit) : "")};
}

Cell groups(const KernelRow& row, const Job& /*job*/) {
    const std::vector<log::GroupCount>& seen = row.launches.groups;
    if (seen.empty()) return {};
    return {group_text(seen.front()) +
            (seen.size() > 1 ? fmt::format(" +{}", seen.size() - 1) : "")};
}

Cell total_time(const KernelRow& row, const Job& /*job*/) {
    if (row.launches.timed_launches == 0) return {};
    const auto nanoseconds = static_cast<double>(row.launches.device_time_ns);
    return {duration_text(nanoseconds), nanoseconds};
}

Cell mean_time(const KernelRow& row, const Job& /*job*/) {
    const auto mean = row.mean_time_ns();
    return {mean ? duration_text(*mean) : "", mean};
}

Cell cost(const KernelRow& row, const Job& /*job*/) {
    return {duration_text(row.record.cost_ms * 1e6), row.record.cost_ms};
}

Cell ranks(const KernelRow& row, const Job& job) {
    return {row.ranks == job.ranks ? "" : shortened(row.ranks.list(), 24)};
}

using enum Detail;
using log::Launches;

constexpr std::array<KernelColumn, 32> all_columns{{
    {"Kernel", "The short name", brief, false, name},
    {"Module", "The hash of the module's input", wide, false, field<&log::Kernel::module_hash>},
    {"Device", "The device family", wide, false, field<&log::Kernel::device>},
    {"Ranks", "The ranks of this row, unless it is all", brief, false, ranks},
    {"Spill", "Bytes for one hardware thread", brief, true, spill},
    {"Private", "Bytes of private memory for one hardware thread", brief, true,
     rare_figure<&Figures::private_bytes>},
    {"Stack", "Bytes of call stack for one hardware thread", normal, true,
     rare_figure<&Figures::stack_bytes>},
    {"In loops", "Accesses of spills and private memory inside loops", brief, true,
     code_figure<&Figures::loop_accesses>},
    {"Traffic", "Bytes that those accesses move for one work-item, times four for each loop",
     normal, true, code_figure<&Figures::traffic>},
    {"Stores", "Instructions that spill", wide, true, code_figure<&Figures::spill_stores>},
    {"Fills", "Instructions that fetch a spill", wide, true, code_figure<&Figures::spill_fills>},
    {"Private stores", "Instructions that write private memory", wide, true,
     rare_figure<&Figures::private_stores>},
    {"Private loads", "Instructions that read private memory", wide, true,
     rare_figure<&Figures::private_loads>},
    {"Instructions", "In the machine code", wide, true, code_figure<&Figures::instructions>},
    {"Live", "The most registers that hold a value at once", brief, true, pressure},
    {"Registers", "For one hardware thread", brief, true, figure<&Figures::registers>},
    {"SIMD", "Work-items in one hardware thread", brief, true, figure<&Figures::simd>},

    {"Local", "Bytes for one group", wide, true, figure<&Figures::local_bytes>},
    {"Threads/EU", "Hardware threads", wide, true, figure<&Figures::threads_per_eu>},
    {"Max group", "Work-items", wide, true, figure<&Figures::max_group_items>},
    {"Occupancy", "Estimated, at the largest group seen", normal, true, occupancy},
    {"Idle lanes", "Where the usual group fills under half of them", brief, true, idle_lanes},
    {"Limit", "What limits occupancy", wide, false, limit},
    {"Launches", "Summed over all processes", brief, true, count<&Launches::launches>},
    {"Fallback", "Launches sent back to the original", brief, true,
     count<&Launches::fallback_launches>},
    {"Emulated", "Emulated launches with arguments", normal, true,
     count<&Launches::emulated_launches>},
    {"Group", "The most used size, and how many others", normal, false, groups},
    {"Time", "Device time of all timed launches", normal, true, total_time},
    {"Mean", "Device time of one launch", wide, true, mean_time},
    {"Cost", "Of deciding and rebuilding", wide, true, cost},
    {"Decision", "With the build chosen, or the reason", brief, false, outcome},
    {"Name", "The whole name, demangled", wide, false, long_name},
}};

// Columns for --wide that are also shown when the rows cannot be read without them.
bool is_needed(std::string_view title, std::span<const KernelRow> rows, const Job& job,
               Detail detail) {
    const auto is_elsewhere = [&](const KernelRow& row) {
        const auto is_own = [&](const log::Device& device) {
            return device.device == row.record.device;
        };
        return job.devices.empty() || !std::ranges::all_of(job.devices, is_own);
    };
    const auto moved_arrays = [](const KernelRow& row) {
        return row.record.before.local_bytes != row.shown_after().local_bytes;
    };
    if (title == "Device") return std::ranges::any_of(rows, is_elsewhere);
    return title == "Local" && detail != brief && std::ranges::any_of(rows, moved_arrays);
}

}  // namespace

std::span<const KernelColumn> kernel_columns() { return all_columns; }

std::string change_text(const std::string& before, const std::string& after) {
    return before == after ? before : fmt::format("{} -> {}", before, after);
}

std::string kernel_table(std::span<const KernelRow> rows, const Job& job, Detail detail,
                         std::string_view indent, std::size_t width) {
    std::vector<const KernelColumn*> shown;
    std::vector<Table::Column> header;
    for (const KernelColumn& column : kernel_columns()) {
        if (column.detail > detail && !is_needed(column.title, rows, job, detail)) continue;
        shown.push_back(&column);
        header.push_back(
            {upper_case(column.title), column.numeric ? Table::Align::right : Table::Align::left});
    }
    Table table(std::move(header));
    for (const KernelRow& row : rows) {
        std::vector<std::string> cells;
        for (const KernelColumn* column : shown) cells.push_back(column->cell(row, job).text);
        table.add(std::move(cells));
    }
    if (width > 0 && detail != wide) {
        table.fit(width - std::min(width - 1, indent.size()), {{"KERNEL", 48},
                                                               {"GROUP"},
                                                               {"LOCAL"},
                                                               {"EMULATED"},
                                                               {"TRAFFIC"},
                                                               {"LIVE"},
                                                               {"SIMD"},
                                                               {"REGISTERS"},
                                                               {"OCCUPANCY"},
                                                               {"TIME"},
                                                               {"IDLE LANES"},
                                                               {"FALLBACK"},
                                                               {"KERNEL", 36},
                                                               {"LAUNCHES"},
                                                               {"KERNEL", 20},
                                                               {"DECISION", 23, Cut::end},
                                                               {"STACK"},
                                                               {"PRIVATE"},
                                                               {"RANKS", 8},
                                                               {"KERNEL", 12},
                                                               {"DECISION", 10, Cut::end}});
    }
    return table.render(indent);
}

}  // namespace zeshim::cli
