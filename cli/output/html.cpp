// One page that needs no network. All content is in the markup; the script sorts, filters and
// opens.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/occupancy.hpp"
#include "cli/output/columns.hpp"
#include "cli/output/kernel_view.hpp"
#include "cli/output/markup.hpp"
#include "cli/output/prose.hpp"
#include "cli/output/report.hpp"
#include "cli/output/terminal.hpp"
#include "page_assets.hpp"

namespace zeshim::cli {
namespace {

constexpr std::size_t most_bars = 15;

std::string bar(std::string_view kind, double share, const std::string& label) {
    return fmt::format(R"(<div class="bar"><i class="{}" style="--share:{:.4f}"></i>{}</div>)",
                       kind, share, escaped(label));
}

std::string chart_row(const KernelRow& row, const Job& job, const std::string& bars) {
    std::string label = row.short_name;
    if (job.devices.size() > 1) label.insert(0, row.record.device + ": ");
    if (row.ranks_disagree) label.insert(0, row.ranks.described() + ": ");
    return fmt::format(R"(<div class="label">{}</div><div>{}</div>)"
                       "\n",
                       escaped(label), bars);
}

std::string chart(std::string_view id, std::string_view title, std::string_view keys,
                  std::string_view rows, std::size_t left_out) {
    const std::string more =
        left_out == 0
            ? ""
            : element("p", fmt::format("And {} in the table.", counted(left_out, "other")));
    return fmt::format(
        R"(<section id="{}"><h2>{}</h2><p class="keys">{}</p><div class="chart">{}</div>)"
        "{}</section>\n",
        id, title, keys, rows, more);
}

std::string spill_chart(const Report& report) {
    std::vector<const KernelRow*> rows;
    for (const KernelRow& row : report.rows) {
        if (row.spilled() || row.still_spills()) rows.push_back(&row);
    }
    const std::size_t all = rows.size();
    rows.resize(std::min(all, most_bars));
    std::uint32_t largest = 1;
    for (const KernelRow* row : rows) {
        largest = std::max({largest, row->record.before.spill().value_or(0),
                            row->record.after.spill().value_or(0)});
    }
    std::string markup = rows.empty() ? element("p", "No spill is logged.") : "";
    for (const KernelRow* row : rows) {
        const auto bar_of = [&](const char* kind, const Figures& figures, const char* remark) {
            return bar(kind, static_cast<double>(figures.spill().value_or(0)) / largest,
                       spill_text(figures, row->record.spill_rounded) + remark);
        };
        const bool is_partly_used = row->is_rebuilt() && !row->launched_rebuild();
        const char* const remark = row->runs_rebuilt() ? " (some launches)" : " (would be)";
        const std::string after =
            row->shows_after() ? bar_of("after", row->record.after, is_partly_used ? remark : "")
                               : "";
        markup += chart_row(*row, report.job, bar_of("before", row->record.before, "") + after);
    }
    return chart("spill", "Spill before and after, in bytes",
                 colour_key("before", "before") + colour_key("after", "after"), markup,
                 all - rows.size());
}

// Most programs have nothing for this one.
std::string private_memory_chart(const Report& report) {
    std::vector<const KernelRow*> rows;
    std::uint32_t largest = 1;
    for (const KernelRow& row : report.rows) {
        if (!row.has_private_loops()) continue;
        rows.push_back(&row);
        largest = std::max(largest, row.launched().loop_private_accesses.value_or(0));
    }
    if (rows.empty()) return {};
    const std::size_t shown = std::min(rows.size(), most_bars);
    std::string markup;
    for (const KernelRow* row : std::span(rows).first(shown)) {
        const std::uint32_t accesses = row->launched().loop_private_accesses.value_or(0);
        markup += chart_row(
            *row, report.job,
            bar("private", static_cast<double>(accesses) / largest, with_commas(accesses)));
    }
    return chart("private", "Accesses of private memory in loops", "", markup, rows.size() - shown);
}

std::string occupancy_chart(const Report& report) {
    std::vector<std::pair<Occupancy, const KernelRow*>> rows;
    for (const KernelRow& row : report.rows) {
        if (auto known = occupancy_of(row, report.job.device_of(row)))
            rows.emplace_back(*known, &row);
    }
    std::string keys;
    for (const Limit limit :
         {Limit::registers, Limit::local_memory, Limit::group_size, Limit::none}) {
        const auto count =
            std::ranges::count_if(rows, [&](const auto& row) { return row.first.limit == limit; });
        keys +=
            colour_key(code_of(limit), fmt::format("{}: {}", name_of(limit), with_commas(count)));
    }
    std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first.share; });
    const std::size_t all = rows.size();
    rows.resize(std::min(all, most_bars));
    std::string markup = rows.empty() ? element("p", "The logs lack the figures.") : "";
    for (const auto& [occupancy, row] : rows) {
        const std::string cause =
            occupancy.limit == Limit::none ? "" : fmt::format(", {}", name_of(occupancy.limit));
        markup += chart_row(
            *row, report.job,
            bar(code_of(occupancy.limit), occupancy.share, occupancy_text(occupancy) + cause));
    }
    return chart("occupancy", "Estimated occupancy by limiting resource", keys, markup,
                 all - rows.size());
}

std::string table_row(const Report& report, std::size_t index,
                      const std::vector<const KernelColumn*>& columns) {
    const KernelRow& row = report.rows[index];
    std::string markup = row.is_under_pressure() ? R"(<tr class="spills">)" : "<tr>";
    for (const KernelColumn* column : columns) {
        const Cell cell = column->cell(row, report.job);
        if (column == columns.front()) {
            markup += fmt::format(
                R"(<th scope="row" title="{}">{}</th>)", escaped(row.name),
                has_view(report, index)
                    ? fmt::format(R"(<a href="#{}">{}</a>)", view_id(index), escaped(cell.text))
                    : escaped(cell.text));
        } else if (column->numeric) {
            markup += fmt::format(R"(<td class="number" data-value="{}">{}</td>)",
                                  cell.value.value_or(-1), escaped(cell.text));
        } else {
            markup += fmt::format("<td>{}</td>", escaped(cell.text));
        }
    }
    return markup + "</tr>\n";
}

// What a reader looks for first stands next to the name; the rest may need scrolling.
std::vector<const KernelColumn*> page_columns(const Report& report) {
    std::vector<const KernelColumn*> columns;
    for (const KernelColumn& column : kernel_columns()) {
        const auto has_text = [&](auto& row) { return !column.cell(row, report.job).text.empty(); };

        if (&column == kernel_columns().data() || std::ranges::any_of(report.rows, has_text)) {
            columns.push_back(&column);
        }
    }
    std::ranges::stable_sort(columns, {}, &KernelColumn::detail);
    return columns;
}

std::string table(const Report& report) {
    const std::vector<const KernelColumn*> columns = page_columns(report);
    std::string markup =
        R"(<section><h2>Kernels</h2><input id="filter" type="search" placeholder="Filter" )"
        R"(aria-label="Filter kernels"><div class="scroll"><table id="kernels"><thead><tr>)";
    for (const KernelColumn* column : columns) {
        markup += fmt::format(R"(<th scope="col"{}><button title="{}">{}</button></th>)",
                              column->numeric ? R"( class="number")" : "", escaped(column->meaning),
                              column->title);
    }
    markup += "</tr></thead><tbody>\n";
    for (std::size_t i = 0; i < report.rows.size(); ++i) markup += table_row(report, i, columns);
    return markup + "</tbody></table></div>" + element("p", joined(legend(report), " ")) +
           "</section>\n";
}

std::string section_markup(const Section& section) {
    std::string markup = "<section>" + element("h2", section.title) + "<dl>";
    for (const Section::Item& item : section.items) markup += item_markup(item);
    return markup + "</dl></section>\n";
}

}  // namespace

std::string render_html(const Report& report) {
    std::string page = fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>zeshim report</title>
<style>{}</style></head>
<body><header><h1>zeshim report</h1>
)",
                                   page_style);
    for (const std::string& line : overview(report.job)) page += element("p", line);
    page += fmt::format("</header>\n<div class=\"charts\">{}{}{}</div>\n", spill_chart(report),
                        private_memory_chart(report), occupancy_chart(report));
    page += table(report) + kernel_views(report);
    for (const Section& section : sections({report.job, report.rows, true})) {
        page += section_markup(section);
    }
    return page + fmt::format("<script>{}</script></body></html>\n", page_script);
}

}  // namespace zeshim::cli
