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

// Any namesake might turn out to bear a tag, and would be built. One that comes from a long name
// is known beforehand, so this puts that name in its place.
void resolve_tags(const std::vector<InputModule>& modules, std::vector<std::string>& globs) {
    for (const InputModule& module : modules) {
        for (const std::string& kernel : module.kernels) {
            const std::string ending = '@' + name_tag(kernel);
            for (std::string& glob : globs) {
                if (glob.ends_with(ending) && may_be_named(kernel, {glob}))
                    glob = glob_literal(kernel);
            }
        }
    }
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
    resolve_tags(modules, request.kernels);
    request.build_options = input.build_options;
    return std::make_unique<Inspection>(modules, std::move(request));
}

int run_inspect(const InspectOptions& options) {
    use_named_driver(options.input.driver, true);
    require_apart(options.style.output, options.input.files);
    InspectionRequest request{
        .devices = options.devices, .kernels = options.style.filter.kernels, .app = options.app};
    if (options.as_built)
        request.assignments = {"rebuild.use=original", "machine_code.enabled=false"};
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
