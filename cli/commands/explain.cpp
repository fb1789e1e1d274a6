#include "cli/commands/explain.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "analysis/names.hpp"
#include "cli/command.hpp"
#include "cli/commands/driver_choice.hpp"
#include "cli/commands/explain/kept_source.hpp"
#include "cli/commands/explain/labelled_build.hpp"
#include "cli/output/explanation.hpp"
#include "cli/output/terminal.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

std::string some_names(const std::vector<KernelRow>& rows) {
    constexpr std::size_t most = 12;
    std::vector<std::string> names;
    for (const KernelRow& row : rows) {
        if (names.size() <= most && std::ranges::count(names, row.short_name) == 0)
            names.push_back(row.short_name);
    }
    if (names.size() > most) names.back() = "...";
    return joined(names, ", ");
}

// A kernel has a row for each device and outcome. Its very name wins over what it also matches.
void keep_one_kernel(Job& job, const std::string& name, const KernelFilter& filter) {
    sort_kernels(job, "impact");
    const std::string known = some_names(job.kernels);
    keep_matching(job, filter);
    std::vector<KernelRow> picked;
    for (const KernelRow* row : pick_kernels(job.kernels, name).rows) picked.push_back(*row);
    job.kernels = std::move(picked);
    job.disagreements.clear();
    if (job.kernels.empty()) {
        throw CommandError(
            fmt::format("no kernel matches \"{}\"{}", name,
                        known.empty() ? "; `zeshim inspect` lists them" : "; there are " + known));
    }
    const auto is_other = [&](const KernelRow& row) { return row.short_name != name; };
    if (!std::ranges::all_of(job.kernels, is_other)) std::erase_if(job.kernels, is_other);
    if (std::ranges::count(job.kernels, job.kernels.front().short_name, &KernelRow::short_name) !=
        std::ssize(job.kernels)) {
        throw CommandError(
            fmt::format("\"{}\" matches several kernels: {}", name, some_names(job.kernels)));
    }
}

std::string render(const Job& job, const std::vector<Builds>& builds, const ExplainOptions& options,
                   const std::string& format) {
    if (format == "html") return render_html({.job = job, .rows = job.kernels, .builds = builds});
    std::vector<Explained> kernels;
    for (std::size_t i = 0; i < builds.size(); ++i) {
        kernels.push_back({job, job.kernels[i], builds[i], options.listing, options.top,
                           options.output.empty() ? screen_width(STDOUT_FILENO) : 0});
    }
    if (format == "json") return render_json(kernels);
    std::vector<std::string> texts;
    for (const Explained& kernel : kernels) texts.push_back(render_table(kernel));
    return joined(texts, "\n");
}

int explain(Job job, const std::string& cache_dir, const ExplainOptions& options,
            const KernelFilter& filter) {
    keep_one_kernel(job, options.kernel, filter);
    std::vector<Builds> builds =
        load_builds(job.kernels, cache_dir, options.listing ? Text::included : Text::left_out);
    for (std::size_t i = 0; i < builds.size() && !options.as_built; ++i) {
        add_functions_and_arrays(job.kernels[i], cache_dir, builds[i]);
        explore_cures(job.kernels[i], cache_dir);
    }
    save(options.output, render(job, builds, options, format_of(options.format, options.output)));
    const auto lacking =
        std::ranges::find_if(builds, [](const Builds& each) { return !each.problem.empty(); });
    if (lacking != builds.end()) throw CommandError(lacking->problem);
    return exit_success;
}

}  // namespace

int run_explain(const ExplainOptions& options) {
    use_named_driver(options.files.driver, true);
    const std::vector<std::string>& paths = options.logs.paths;
    require_apart(options.output, paths);
    if (format_of(options.format, options.output) == "csv")
        throw CommandError("explain writes a table, JSON or HTML");
    if (std::ranges::all_of(paths, holds_logs)) {
        if (!options.files.build_options.empty())
            throw CommandError("--build-options needs a file to build");
        apply(options.files.config);
        return explain(load_job(options.logs), environment::cache_dir(), options, options.filter);
    }
    FileInput input = options.files;
    input.files = paths;
    const auto inspection = inspect_files(
        input,
        {.devices = options.filter.devices,
         .kernels = {options.kernel},
         .app = options.logs.app,
         .purpose = options.as_built ? InspectionPurpose::decide : InspectionPurpose::explore});
    Job job = inspection->job();
    if (!job.kernels.empty() || !inspection->failed())
        explain(std::move(job), inspection->cache_dir(), options, {});
    return inspection->failed() ? exit_error : exit_success;
}

}  // namespace zeshim::cli
