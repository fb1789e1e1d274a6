#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "analysis/job.hpp"
#include "analysis/selection.hpp"
#include "cli/commands/explain/builds.hpp"

namespace zeshim::cli {

struct ReportStyle {
    KernelFilter filter;
    std::string sort = "impact";
    std::optional<std::uint32_t> top;  // the most rows to show; 0 means all
    std::string format;                // if empty, `format_of` chooses
    bool wide = false;
    std::string output;  // a file; empty means stdout
    bool has_advice = true;
};

// Returns `format` if given, or else the format named by the extension of `output`, or "table".
std::string format_of(const std::string& format, const std::string& output);

// Keeps the kernels that match, and says on stderr how the patterns were understood.
void apply_filter(Job& job, const KernelFilter& filter);

// Filters, sorts and writes the job. An HTML page also shows the builds that the cache holds.
void write_report(Job job, const ReportStyle& style, const std::string& cache_dir);

struct Report {
    const Job& job;
    std::span<const KernelRow> rows;  // the job's first kernels, which the report shows
    bool wide = false;
    std::size_t width = 0;           // the screen's width; 0 means no limit
    std::span<const Builds> builds;  // one for each row, for an HTML page only
    bool has_advice = true;
};

std::string render_table(const Report& report);
std::string render_json(const Report& report);
std::string render_csv(const Report& report);
std::string render_html(const Report& report);
std::string render_trace(const Report& report);

}  // namespace zeshim::cli
