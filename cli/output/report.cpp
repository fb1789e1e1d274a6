#include "cli/output/report.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/commands/input.hpp"
#include "cli/output/columns.hpp"
#include "cli/output/prose.hpp"
#include "cli/output/terminal.hpp"

namespace zeshim::cli {
namespace {

constexpr std::uint32_t usual_rows = 20;

std::string render_section(const Section& section, std::size_t width) {
    std::string output = fmt::format("\n{}\n", section.title);
    for (const Section::Item& item : section.items) {
        output += wrapped(printable(item.heading), "  ", width);
        for (const std::string& line : item.lines)
            output += wrapped(printable(line), "    ", width);
        for (const std::string& line : item.code)
            output += fmt::format("      {}\n", printable(line));
    }
    return output;
}

void say_what_trace_lacks(const Job& job) {
    const auto has = [&](auto what) { return std::ranges::any_of(job.timelines, what); };
    if (!has([](const ProcessTimeline& each) { return !each.spans.empty(); }))
        throw CommandError(
            "these logs hold no timeline: trace.max_size_mb was 0, no module was built, or an "
            "older zeshim wrote them");
    if (has([](const ProcessTimeline& each) { return each.cut_at_ms.has_value(); }))
        say("the recording was cut: raise trace.max_size_mb, or trace fewer kernels by a rule");
    if (!has([](const auto& each) {
            return std::ranges::count(each.spans, "launch", &log::Span::kind) > 0;
        }))
        say("the timeline has no launches: a run records them with --set trace.launches=true");
}

std::string render(const Report& report, const std::string& format) {
    if (format == "json") return render_json(report);
    if (format == "csv") return render_csv(report);
    if (format == "html") return render_html(report);
    if (format == "trace") return render_trace(report);
    return render_table(report);
}

}  // namespace

std::string format_of(const std::string& format, const std::string& output) {
    if (!format.empty()) return format;
    for (const char* ending : {"json", "csv", "html"}) {
        if (output.ends_with(fmt::format(".{}", ending))) return ending;
    }
    return "table";
}

std::string render_table(const Report& report) {
    const std::size_t width = report.width;
    std::string output;
    for (const std::string& line : overview(report.job))
        output += wrapped(printable(line), "", width);
    if (!report.rows.empty()) {
        const Detail detail = report.wide ? Detail::wide : Detail::normal;
        output += fmt::format("\n{}\n", kernel_table(report.rows, report.job, detail, "", width));
        for (const std::string& line : legend(report)) output += wrapped(line, "", width);
    }
    for (const Section& section : sections(report)) output += render_section(section, width);
    return output;
}

void apply_filter(Job& job, const KernelFilter& filter) {
    for (const std::string& remark : keep_matching(job, filter)) say(remark);
}

void write_report(Job job, const ReportStyle& style, const std::string& cache_dir) {
    const bool had_kernels = !job.kernels.empty();
    apply_filter(job, style.filter);
    if (had_kernels && job.kernels.empty()) say("no kernel matches the filters");
    sort_kernels(job, style.sort);

    const std::string format = format_of(style.format, style.output);
    if (format == "csv" || format == "trace") say_gaps(job, "this report");
    if (format == "trace") say_what_trace_lacks(job);
    const std::size_t top = style.top.value_or(format == "table" && !style.wide ? usual_rows : 0);
    std::span<const KernelRow> rows = job.kernels;
    if (top > 0) rows = rows.first(std::min(top, rows.size()));
    const std::vector<Builds> builds =
        format == "html" ? load_builds(rows, cache_dir, Text::left_out) : std::vector<Builds>{};
    const std::string output =
        render({job, rows, style.wide, style.output.empty() ? screen_width(STDOUT_FILENO) : 0,
                builds, style.has_advice},
               format);
    save(style.output, output);
}

}  // namespace zeshim::cli
