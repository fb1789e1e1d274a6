#include "cli/commands/diff.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <functional>

#include "analysis/comparison.hpp"
#include "cli/command.hpp"
#include "cli/commands/driver_choice.hpp"
#include "cli/commands/input.hpp"
#include "cli/output/columns.hpp"
#include "cli/output/data.hpp"
#include "cli/output/report.hpp"
#include "cli/output/terminal.hpp"

namespace zeshim::cli {
namespace {

std::string both(const KernelPair& pair, std::string (*describe)(const KernelRow&)) {
    if (pair.before == nullptr || pair.after == nullptr) return describe(pair.either());
    const std::string was = describe(*pair.before);
    const std::string is = describe(*pair.after);
    // A baseline has no decision.
    return was.empty() || is.empty() ? was + is : change_text(was, is);
}

std::string percent_change(double before, double after) {
    if (before == 0 || before == after) return {};
    return fmt::format(" ({:+.1f}%)", (after - before) / before * 100);
}

std::string mean_times(const KernelPair& pair) {
    if (pair.before == nullptr || pair.after == nullptr) return {};
    const auto before = pair.before->mean_time_ns();
    const auto after = pair.after->mean_time_ns();
    if (!before || !after) return {};
    return change_text(duration_text(*before), duration_text(*after)) +
           percent_change(*before, *after);
}

std::string outcome_of(const KernelRow& row) {
    const bool sent_back = row.runs_rebuilt() && !row.is_unused() && !row.launched_rebuild();
    return row.outcome() + (sent_back ? " (sent back)" : "");
}

// Nothing where neither log has the figure.
template <auto figure>
std::string code_figures(const KernelPair& pair) {
    const auto is_read = [](const KernelRow* row) { return row && row->launched().instructions; };
    if (!is_read(pair.before) && !is_read(pair.after)) return {};
    return both(pair, [](auto& row) { return figure_text(std::invoke(figure, row.launched())); });
}

// Nothing where neither build has any.
template <std::optional<std::uint32_t> Figures::*figure>
std::string bytes_if_any(const KernelPair& pair) {
    const auto has_some = [](const KernelRow* row) { return row && row->launched().*figure > 0U; };
    if (!has_some(pair.before) && !has_some(pair.after)) return {};
    return both(pair, [](auto& row) { return with_commas((row.launched().*figure).value_or(0)); });
}

std::string occupancies(const KernelPair& pair) {
    if ((pair.before && !pair.before_occupancy) || (pair.after && !pair.after_occupancy)) return {};
    return change_text(occupancy_text(pair.before ? pair.before_occupancy : pair.after_occupancy),
                       occupancy_text(pair.after ? pair.after_occupancy : pair.before_occupancy));
}

std::string pair_table(const std::vector<KernelPair>& pairs, Detail detail) {
    constexpr auto right = Table::Align::right;
    Table table({{"CHANGE"},
                 {"KERNEL"},
                 {"DEVICE"},
                 {"SPILL", right},
                 {"PRIVATE", right},
                 {"STACK", right},
                 {"IN LOOPS", right},
                 {"TRAFFIC", right},
                 {"INSTRUCTIONS", right},
                 {"OCCUPANCY", right},
                 {"REGISTERS", right},
                 {"SIMD", right},
                 {"MEAN TIME", right},
                 {"AT THE COST OF"},
                 {"DECISION"}});
    for (const KernelPair& pair : pairs) {
        const bool same_spill = pair.change == Change::unchanged;
        if (same_spill && !pair.decision_changed() && detail != Detail::wide) continue;
        table.add({
            std::string(same_spill && pair.decision_changed() ? "decision" : name_of(pair.change)),
            pair.either().short_name,
            both(pair, [](auto& row) { return row.record.device; }),
            both(pair,
                 [](auto& row) { return spill_text(row.launched(), row.record.spill_rounded); }),
            bytes_if_any<&Figures::private_bytes>(pair),
            bytes_if_any<&Figures::stack_bytes>(pair),
            code_figures<&Figures::loop_accesses>(pair),
            code_figures<&Figures::traffic>(pair),
            code_figures<&Figures::instructions>(pair),
            occupancies(pair),
            both(pair, [](auto& row) { return figure_text(row.launched().registers); }),
            both(pair, [](auto& row) { return figure_text(row.launched().simd); }),
            mean_times(pair),
            joined(pair.costs(), ", "),
            both(pair, outcome_of),
        });
    }
    table.fit(detail == Detail::wide ? 0 : screen_width(STDOUT_FILENO), {{"KERNEL", 32},
                                                                         {"SIMD"},
                                                                         {"REGISTERS"},
                                                                         {"STACK"},
                                                                         {"DEVICE"},
                                                                         {"TRAFFIC"},
                                                                         {"DECISION"},
                                                                         {"INSTRUCTIONS"},
                                                                         {"OCCUPANCY"},
                                                                         {"KERNEL", 16},
                                                                         {"MEAN TIME"},
                                                                         {"AT THE COST OF"},
                                                                         {"PRIVATE"},
                                                                         {"KERNEL", 12}});
    const std::string output = table.render();
    return output.empty() ? output : output + '\n';
}

std::string totals_lines(const ComparisonTotals& totals) {
    std::vector<std::string> counts;
    for (const Change change : all_changes) {
        if (change == Change::unknown && totals.count(change) == 0) continue;
        counts.push_back(fmt::format("{}: {}", name_of(change), with_commas(totals.count(change))));
    }
    const std::string at_a_cost =
        totals.helped_at_a_cost == 0
            ? ""
            : fmt::format("helped at a cost: {}\n", with_commas(totals.helped_at_a_cost));
    const auto total = [](const char* what, std::uint64_t before, std::uint64_t after,
                          const char* unit) {
        return fmt::format("total {} in shared kernels: {} -> {}{}{}\n", what, with_commas(before),
                           with_commas(after), unit,
                           percent_change(static_cast<double>(before), static_cast<double>(after)));
    };
    const bool has_traffic = totals.before_traffic + totals.after_traffic > 0;
    return fmt::format(
        "{}, changed decisions: {}\n{}{}{}", joined(counts, ", "),
        with_commas(totals.changed_decisions), at_a_cost,
        total("spill", totals.before_spill_bytes, totals.after_spill_bytes, " bytes"),
        has_traffic ? total("traffic", totals.before_traffic, totals.after_traffic, "") : "");
}

}  // namespace

int run_diff(const DiffOptions& options) {
    use_named_driver(options.request.files.driver, true);
    const auto load = [&](const std::string& name, std::string_view subject) {
        Findings findings = load_findings(path_or_run(name), options.request);
        say_gaps(findings.job, subject);
        apply_filter(findings.job, findings.filter);
        return std::move(findings.job);
    };
    const Job before = load(options.before, "BEFORE");
    const Job after = load(options.after, "AFTER");
    const std::vector<KernelPair> pairs = compare(before, after);
    if (options.format == "json") {
        print(render_json(pairs));
    } else {
        print(pair_table(pairs, options.wide ? Detail::wide : Detail::normal) +
              totals_lines(totals_of(pairs)));
    }
    return exit_success;
}

}  // namespace zeshim::cli
