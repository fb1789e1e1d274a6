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
    std::optional<std::uint32_t> top;  // 0 is all
    std::string format;                // empty goes by the output file's extension, or is a table
    bool wide = false;
    std::string output;  // a file; empty is stdout
    bool has_advice = true;
};

// The one asked for, or else the one that the file's name ends in, or else "table".
std::string format_of(const std::string& format, const std::string& output);

// Keeps the kernels that match, and says how it has read the patterns.
void apply_filter(Job& job, const KernelFilter& filter);

// Filters, sorts and writes the job. A page shows the builds that the cache holds.
void write_report(Job job, const ReportStyle& style, const std::string& cache_dir);

struct Report {
    const Job& job;
    std::span<const KernelRow> rows;  // the top of the job's kernels
    bool wide = false;
    std::size_t width = 0;           // of the screen; 0 is no limit
    std::span<const Builds> builds;  // for a page: one for each row
    bool has_advice = true;
};

std::string render_table(const Report& report);
std::string render_json(const Report& report);
std::string render_csv(const Report& report);
std::string render_html(const Report& report);
std::string render_trace(const Report& report);

}  // namespace zeshim::cli
