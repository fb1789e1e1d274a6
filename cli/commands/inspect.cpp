#include "cli/commands/inspect.hpp"

#include <algorithm>

#include "analysis/names.hpp"
#include "base/short_name.hpp"
#include "cli/command.hpp"
#include "cli/commands/driver_choice.hpp"
#include "cli/output/terminal.hpp"
#include "policies/build_options.hpp"
#include "policies/config/environment.hpp"
#include "policies/config/spelling.hpp"

namespace zeshim::cli {

namespace {

// Only the kernels that a pattern may pick are built. Returns globs for those, or none for all.
std::vector<std::string> kernels_to_build(const std::vector<InputModule>& modules,
                                          const std::vector<std::string>& patterns) {
    std::vector<KernelRow> known;
    for (const InputModule& module : modules) {
        for (const std::string& kernel :
             patterns.empty() ? std::vector<std::string>{} : module.kernels)
            known.push_back(row_of_name(kernel));
    }
    const bool has_source =
        std::ranges::any_of(modules, [](auto& each) { return each.source.opencl_c; });
    std::vector<std::string> globs;
    for (const std::string& pattern : patterns) {
        const Picked picked = pick_kernels(known, pattern);
        const bool is_glob = glob_literal(pattern) != pattern;
        // Only a build shows a lambda's line, an id, or the kernels of a source file.
        if (picked.rows.empty() &&
            (is_hash(config::lowered(pattern)) || pattern.find('.') != std::string::npos ||
             (has_source && !is_glob)))
            return {};
        if (picked.rows.empty() || is_glob) globs.push_back(pattern);
        for (const KernelRow* row : is_glob ? std::vector<const KernelRow*>{} : picked.rows)
            globs.push_back(glob_literal(row->record.name));
    }
    return globs;
}

}  // namespace

std::vector<InputModule> read_files(const FileInput& input) {
    apply(input.config);
    // Dumps go to the log folder by default, and a probe's is removed.
    set_variable("ZESHIM_DUMP_DIR", environment::dump_dir());
    std::vector<InputModule> modules = read_inputs(input.files);
    if (std::ranges::all_of(
            modules, [](auto& each) { return each.kernels.empty() && !each.source.opencl_c; })) {
        throw CommandError(joined(input.files, ", ") + ": it holds no kernel");
    }
    if (!input.build_options.empty() &&
        std::ranges::all_of(modules, [](auto& each) { return each.source.native; })) {
        throw CommandError("a native binary takes no --build-options");
    }
    return modules;
}

std::unique_ptr<Inspection> inspect_files(const FileInput& input, InspectionRequest request) {
    std::vector<InputModule> modules = read_files(input);
    for (InputModule& module : modules) {
        // They leave the code as it is.
        if (module.source.opencl_c) build_options::add(module.source, "-gline-tables-only");
    }
    request.kernels = kernels_to_build(modules, request.kernels);
    request.build_options = input.build_options;
    return std::make_unique<Inspection>(modules, std::move(request));
}

int run_inspect(const InspectOptions& options) {
    use_named_driver(options.input.driver, true);
    require_apart(options.style.output, options.input.files);
    InspectionRequest request{
        .devices = options.devices,
        .kernels = options.style.filter.kernels,
        .app = options.app,
        .purpose = options.as_built ? InspectionPurpose::list : InspectionPurpose::explore};
    if (options.as_built) request.assignments = {"rebuild.use=original"};
    const auto inspection = inspect_files(options.input, std::move(request));
    Job job = inspection->job();
    if (!job.kernels.empty() || !inspection->failed()) {
        if (job.kernels.empty())
            say(options.style.filter.kernels.empty() ? "there is no kernel"
                                                     : "no kernel matches the filters");
        ReportStyle style = options.style;
        style.has_advice = !options.as_built;
        const bool spills = totals_of(job.kernels).spilled > 0;
        write_report(std::move(job), style, inspection->cache_dir());
        if (options.as_built && spills)
            say("to try cures on some of these, give --kernel NAME in place of --as-built");
    }
    return inspection->failed() ? exit_error : exit_success;
}

}  // namespace zeshim::cli
