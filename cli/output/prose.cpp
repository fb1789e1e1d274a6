#include "cli/output/prose.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/advice.hpp"
#include "analysis/completeness.hpp"
#include "analysis/occupancy.hpp"
#include "analysis/races.hpp"
#include "analysis/source_changes.hpp"
#include "base/short_name.hpp"
#include "cli/output/speed.hpp"

namespace zeshim::cli {
namespace {

using Items = std::vector<Section::Item>;

std::string some_of(const std::set<std::string>& names) {
    constexpr std::size_t most = 3;
    std::vector<std::string> shown(names.begin(), names.end());
    if (shown.size() <= most) return joined(shown, ", ");
    shown.resize(most);
    return fmt::format("{} and {} more", joined(shown, ", "), with_commas(names.size() - most));
}

std::string run_text(const Job& job) {
    const std::string scripts = job.scripts.empty() ? "" : ' ' + some_of(job.scripts);
    std::vector<std::string> parts{some_of(job.apps) + scripts, some_of(job.modes) + " mode"};
    if (job.processes > 1) parts.push_back(counted(job.processes, "process"));
    if (!job.ranks.empty()) parts.push_back(job.ranks.described());
    if (job.hosts.size() > 1) parts.push_back(counted(job.hosts.size(), "host"));
    const std::string runs = job.runs.size() == 1 ? "Run " + *job.runs.begin()
                                                  : counted(job.runs.size(), "run") + " together";
    return fmt::format("{}: {}", runs, joined(parts, ", "));
}

std::string with_error(const std::string& words, std::optional<std::uint32_t> code) {
    return code ? fmt::format("{} (error {:#x})", words, *code) : words;
}

Items advice(const Report& report) {
    Items items;
    for (const KernelRow& row : report.rows) {
        auto [sentences, rule] = advice_for(row, report.job.device_of(row));
        if (sentences.empty()) continue;
        const std::string bytes =
            fmt::format(": {} bytes", spill_text(row.launched(), row.record.spill_rounded));
        items.push_back({heading_of(row, report) + (row.still_spills() ? bytes : ""),
                         std::move(sentences), std::move(rule)});
    }
    return items;
}

// Kernels that need the same share an item.
Items lasting_cures(const Report& report) {
    std::map<std::vector<std::string>, std::set<std::string>> kernels;
    for (const KernelRow& row : report.rows) {
        if (auto changes = source_changes(row, report.job); !changes.empty()) {
            kernels[changes].insert(report.job.devices.size() > 1 ? heading_of(row, report)
                                                                  : row.short_name);
        }
    }
    Items items;
    for (const auto& [changes, names] : kernels) {
        items.push_back(
            {report.wide ? joined({names.begin(), names.end()}, ", ") : some_of(names), changes});
    }
    return items;
}

std::string why_beaten(const Figures& build, const KernelRow& row) {
    const log::Kernel& record = row.record;
    if (is_verdict_of_race(record)) return record.build + " won the race";
    if (!row.is_rebuilt()) return "it does not take this row's groups";
    if (spills_more(build, record.after)) return record.build + " spills less";
    if (spills_more(record.after, build))
        return fmt::format("it gains too little on {} for what it gives up", record.build);
    return record.build + " spills no more, and gives up no more";
}

// Where launches went to both builds, as they do if some groups are too large for the rebuild.
Items times_by_build(const Report& report) {
    const auto line = [](const std::string& build, std::uint64_t launches, std::uint64_t total_ns) {
        return fmt::format("{}: {} in {}", build, duration_text(static_cast<double>(total_ns)),
                           counted(launches, "launch"));
    };
    Items items;
    for (const KernelRow& row : report.rows) {
        const log::Launches& sums = row.launches;
        if (!row.runs_rebuilt() || sums.original_timed_launches == 0 ||
            sums.rebuilt_timed_launches == 0)
            continue;
        items.push_back(
            {heading_of(row, report),
             {line("original", sums.original_timed_launches, sums.original_device_time_ns),
              line(row.record.build, sums.rebuilt_timed_launches, sums.rebuilt_device_time_ns)}});
    }
    return items;
}

Items builds_tried(const Report& report) {
    Items items;
    for (const KernelRow& row : report.rows) {
        if (!report.wide || row.candidates.empty()) continue;
        Section::Item& item = items.emplace_back(Section::Item{heading_of(row, report)});
        for (const log::Candidate& candidate : row.candidates) {
            item.lines.push_back(candidate_text(candidate, row, report.job));
        }
    }
    return items;
}

Items disagreements(const Report& report) {
    Items items;
    for (const Disagreement& kernel : report.job.disagreements) {
        Section::Item& item = items.emplace_back(
            Section::Item{fmt::format("{} on {}", kernel.short_name, kernel.device)});
        for (const Disagreement::Side& side : kernel.sides) {
            item.lines.push_back(fmt::format("{}: {}", side.ranks.described(), side.outcome));
        }
    }
    return items;
}

Items unmatched_rules(const Report& report) {
    Items items;
    for (const std::string& rule : report.job.unmatched_rules) items.push_back({rule});
    return items;
}

Items launch_paths(const Report& report) {
    Items items;
    for (const log::LaunchPath& path : report.job.launch_paths) {
        items.push_back(
            {fmt::format("{} on driver {}: {}{}", path.call, path.driver_version, path.path,
                         path.detail.empty() ? "" : " (" + path.detail + ")")});
    }
    return items;
}

Items notes(const Report& report) {
    Items items;
    for (const CountedNote& note : report.job.notes) items.push_back({note_text(note)});
    std::ranges::stable_partition(items,
                                  [](auto& item) { return item.heading.starts_with("warning"); });
    if (report.job.unlisted_notes > 0) {
        items.push_back(
            {fmt::format("and {} in the logs", counted(report.job.unlisted_notes, "other"))});
    }
    return items;
}

}  // namespace

std::string heading_of(const KernelRow& row, const Report& report) {
    return fmt::format(
        "{} on {}{}", row.short_name, row.record.device,
        row.ranks.empty() || row.ranks == report.job.ranks ? "" : ", " + row.ranks.described());
}

std::string candidate_text(const log::Candidate& candidate, const KernelRow& row, const Job& job) {
    const Figures& figures = candidate.figures;
    std::string line = fmt::format("{}: {}", candidate.build, candidate.outcome);
    if (figures.spill_bytes) {
        line += fmt::format(", spill {}, {} registers, SIMD{}",
                            spill_text(figures, row.record.spill_rounded),
                            figure_text(figures.registers), figure_text(figures.simd));
    }
    if (figures.private_bytes > 0U)
        line += fmt::format(", private {}", figure_text(figures.private_bytes));
    if (figures.traffic() > 0U) {
        line += fmt::format(", {} in loops, traffic {}", figure_text(figures.loop_accesses()),
                            figure_text(figures.traffic()));
    }
    if (figures.local_bytes > 0U)
        line += fmt::format(", local {}", figure_text(figures.local_bytes));
    if (const auto occupancy = occupancy_of(row, figures, job.device_of(row))) {
        line += ", occupancy " + occupancy_text(occupancy);
    }
    // A detail that opens with the spill would repeat it.
    std::string detail = candidate.detail;
    if (detail.starts_with(candidate.build + " spills ")) {
        const std::size_t rest = detail.find("; ");
        detail.erase(0, rest == detail.npos ? rest : rest + 2);
    }
    if (candidate.outcome == "beaten") line += "; " + why_beaten(figures, row);
    return with_error(detail.empty() ? line : fmt::format("{}; {}", line, detail),
                      candidate.error_code);
}

std::string note_text(const CountedNote& counted_note) {
    const auto& [note, count] = counted_note;
    std::string line = fmt::format("{}: {}", note.level, note.reason);
    if (note.name) line += ", kernel " + short_name(*note.name);
    if (note.module_hash) line += ", module " + *note.module_hash;
    line = with_error(fmt::format("{}: {}", line, note.detail), note.error_code);
    return count > 1 ? fmt::format("{} ({})", line, counted(count, "time")) : line;
}

std::string totals_text(const Totals& totals) {
    std::string line = counted(totals.kernels, "kernel");
    if (totals.kernels == 0) return line;
    std::vector<std::string> kinds;
    if (totals.unknown > 0)
        kinds.push_back(with_commas(totals.unknown) + " with no figures in the log");
    if (totals.rescued > 0)
        kinds.push_back(with_commas(totals.rescued) + " rescued from a build that failed");
    if (totals.spilled > 0) {
        kinds.push_back(with_commas(totals.spilled) + " spilled");
    } else if (totals.unknown + totals.rescued < totals.kernels) {
        kinds.emplace_back(kinds.empty() ? "none spilled" : "no other spilled");
    }
    line += ": " + joined(kinds, ", ");
    if (totals.rebuilt > 0) line += fmt::format(", {} rebuilt", with_commas(totals.rebuilt));
    if (totals.unused > 0) {
        line += fmt::format(", {} with a rebuild that never ran", with_commas(totals.unused));
    }
    if (totals.not_launched > 0)
        line += fmt::format(", {} never launched", with_commas(totals.not_launched));
    if (totals.not_applied > 0)
        line += fmt::format(", {} would be rebuilt", with_commas(totals.not_applied));
    if (totals.spilled + totals.still_spilling > 0) {
        line += fmt::format(", {} {} {}", with_commas(totals.still_spilling),
                            totals.spilled + totals.rescued == 0 ? "now" : "still",
                            totals.still_spilling == 1 ? "spills" : "spill");
    }
    if (totals.private_in_loops > 0) {
        line += fmt::format(", {} {} private memory in loops", with_commas(totals.private_in_loops),
                            totals.private_in_loops == 1 ? "uses" : "use");
    }
    if (totals.launches > 0) line += "; " + counted(totals.launches, "launch");
    if (totals.fallback_launches > 0) {
        line +=
            fmt::format(", {} sent back to the original", with_commas(totals.fallback_launches));
    }
    if (totals.emulated_launches > 0) {
        line += fmt::format(", {} emulated", with_commas(totals.emulated_launches));
    }
    return line;
}

std::string device_text(const log::Device& device) {
    return fmt::format("{}: {} (PCI id {:#06x}), driver {}", device.device, device.device_name,
                       device.device_id, device.driver_version);
}

std::vector<std::string> overview(const Job& job) {
    std::vector<std::string> lines;
    if (!job.runs.empty()) lines.push_back(run_text(job));
    for (const log::Device& device : job.devices) lines.push_back("Device " + device_text(device));
    if (job.simulated)
        lines.emplace_back("Simulated: the compiler is real, but no kernel executed.");
    for (const std::string& error : job.config_errors) {
        lines.push_back("All policies were off, for a bad configuration: " + error);
    }
    if (const std::string gaps = job.gaps.described(); !gaps.empty()) {
        lines.push_back(fmt::format("This report is incomplete: {}.", gaps));
    }
    if (!job.failures.empty()) lines.push_back(ending_text(job));
    lines.push_back(totals_text(totals_of(job.kernels)));
    return lines;
}

std::vector<std::string> legend(const Report& report) {
    std::vector<std::string> lines;
    if (const std::size_t left_out = report.job.kernels.size() - report.rows.size()) {
        lines.push_back(
            fmt::format("Not shown: {}; --top 0 shows all.", counted(left_out, "more row")));
    }
    const auto add_if = [&](const auto& holds, const char* line) {
        if (std::ranges::any_of(report.rows, holds)) lines.emplace_back(line);
    };
    lines.emplace_back("Spill is in bytes for one hardware thread. A -> B is before and after.");
    add_if([](auto& row) { return row.is_rebuilt() && !row.runs_rebuilt(); },
           "Where a kernel would be rebuilt, B is a build that has not run.");
    add_if([](auto& row) { return row.record.before.private_bytes > 0U; },
           "Private is the bytes of arrays and the like that lie in memory, and not in registers.");
    add_if(
        [](auto& row) { return row.record.before.stack_bytes > 0U; },
        "Stack, which --wide always shows, is the room for calls that the driver counts as spill.");
    add_if([](auto& row) { return row.record.before.traffic() > 0U; },
           "In loops counts the accesses of spills and private memory. Traffic is their bytes for "
           "one work-item, times four for each loop.");
    add_if([](auto& row) { return row.record.spill_rounded && row.spilled(); },
           "~ is rounded up by the driver, and may include private arrays.");
    add_if([](auto& row) { return row.record.before.traffic() > 0U && row.record.before_binary; },
           "`zeshim explain KERNEL` shows where a kernel spills.");
    return lines;
}

std::vector<Section> sections(const Report& report) {
    std::vector<Section> all{{"Launch sizes", launch_sizes(report)},
                             {"Races", races(report)},
                             {"Device time by build", times_by_build(report)},
                             {"Advice", report.has_advice ? advice(report) : Items{}},
                             {"To keep a cure without zeshim", lasting_cures(report)},
                             {"Builds tried", builds_tried(report)},
                             {"Ranks that disagree", disagreements(report)},
                             {"Rules that never matched", unmatched_rules(report)},
                             {"Launches with arguments", launch_paths(report)},
                             {"Notes", notes(report)}};
    std::erase_if(all, [](const Section& section) { return section.items.empty(); });
    for (Section& section : all) {
        const std::size_t count = section.items.size();
        if (report.wide || count <= usual_items) continue;
        section.items.resize(usual_items);
        section.items.push_back(
            {fmt::format("and {} more, which --wide shows", with_commas(count - usual_items))});
    }
    return all;
}

}  // namespace zeshim::cli
