#include "cli/commands/tune.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "analysis/races.hpp"
#include "base/file.hpp"
#include "base/short_name.hpp"
#include "cli/command.hpp"
#include "cli/commands/tune/contest.hpp"
#include "cli/commands/tune/experiment.hpp"
#include "cli/output/prose.hpp"
#include "cli/output/terminal.hpp"
#include "cli/process/folders.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

struct Result {
    const KernelKey* key;
    const TunedKernel* kernel;
    Contest contest;

    bool compared() const { return kernel->contenders.size() > 1; }
    bool won() const { return contest.winner != nullptr; }

    std::string name() const {
        return printable(short_name(key->name)) + (key->module.empty() ? "" : " in " + key->module);
    }

    std::string outcome() const {
        if (!compared()) return "no other build to compare";
        if (!won()) return "inconclusive";
        return fmt::format("{:.0f}% less time than {}", contest.gain_percent, contest.loser->build);
    }
};

// The kernel that takes most time comes first.
std::vector<Result> results_of(const Measurements& measured, double min_gain_percent) {
    std::vector<Result> results;
    for (const auto& [key, kernel] : measured.kernels) {
        results.push_back({&key, &kernel, judge(kernel, min_gain_percent)});
    }
    std::ranges::stable_sort(results, std::greater{},
                             [](const Result& result) { return result.kernel->total_time_ns; });
    return results;
}

std::string result_table(const std::vector<Result>& results, bool several_devices) {
    constexpr auto right = Table::Align::right;
    Table table({{"KERNEL"},
                 {"DEVICE"},
                 {"BUILD"},
                 {"SPILL", right},
                 {"TIME", right},
                 {"RANGE", right},
                 {"VERDICT"}});
    for (const Result& result : results) {
        for (const Contender& each : result.kernel->contenders) {
            const bool first = &each == result.kernel->contenders.data();
            const bool shows_outcome = result.won() ? &each == result.contest.winner : first;
            table.add({first ? result.name() : "",
                       first && several_devices ? result.key->device : "", each.build, each.spill,
                       median_text(each.times_ns), range_text(each.times_ns),
                       shows_outcome ? result.outcome() : ""});
        }
    }
    return table.render();
}

std::string comment(const std::string& line) { return "# " + printable(line) + '\n'; }

std::string rule_for(const Result& result) {
    const TunedKernel& kernel = *result.kernel;
    std::string toml =
        '\n' + comment(fmt::format("{} on {}: {}{}", result.name(), result.key->device,
                                   result.won() ? result.contest.winner->build + " takes " : "",
                                   result.outcome()));
    for (const Contender& each : kernel.contenders) {
        const std::string times =
            ", " + spread_text(each.times_ns, kernel.was_raced() ? "launch" : "run");
        toml += comment(fmt::format("  {}: spill {}{}", each.build, each.spill,
                                    each.times_ns.empty() ? "" : times));
    }
    std::vector<std::string> groups;
    for (const log::GroupCount& group : kernel.groups) groups.push_back(group_text(group));
    toml += comment("  group sizes seen: " + joined(groups, ", "));
    if (!result.won()) return toml;

    const Contender& winner = *result.contest.winner;
    toml += fmt::format("[[rule]]\n{}\nmode = \"enforce\"\nrebuild.use = {}\n", result.key->match(),
                        toml_string(winner.build));
    if (Recipe::of_label(winner.build).needs_group_size()) {
        toml += fmt::format(
            "max_group_size = {}  # a promise: raise it if other input brings larger groups\n",
            kernel.max_group_size);
    }
    return toml;
}

std::string rules_file(const TuneOptions& options, const Measurements& measured,
                       const std::vector<Result>& results) {
    constexpr std::size_t widest = 180;  // a configuration's line may have only so many dots
    std::string toml = comment("Written by `zeshim tune` for: " +
                               shortened(printable(joined(options.application, " ")), widest));
    for (const log::Device& device : measured.devices) toml += comment(device_text(device));
    toml += comment(
        fmt::format("A rule stands for a gain of at least {}% in device time, beyond the noise.",
                    options.min_gain_percent));
    toml +=
        comment("Use this file with `zeshim run --config`, or append it to your configuration.");
    for (const std::string& build : measured.failed) {
        toml += comment(fmt::format("The application failed with the build \"{}\".", build));
    }
    for (const Result& result : results) toml += rule_for(result);
    return toml;
}

// Found now, and not after an hour of runs.
void require_writable(const std::string& path) {
    if (std::filesystem::is_directory(path))
        throw CommandError(fmt::format("{} is a folder", path));
    if (::access((std::filesystem::exists(path) ? path : parent_path(path)).c_str(), W_OK) != 0)
        throw_errno("write", path);
}

}  // namespace

int run_tune(const TuneOptions& options) {
    if (environment::disabled()) throw CommandError("cannot tune: ZESHIM_DISABLE is set");
    require_writable(options.output);
    const ConfigSources sources = sources_for(options.config);
    require_apart(options.output, {sources.site_file, sources.user_file, sources.file});
    const Config config = Config::load(sources);
    Runner runner(options.application, config, options.log_dir);
    const Measurements measured = measure(runner, config, options.repeats);
    if (measured.kernels.empty()) {
        save(options.output, rules_file(options, measured, {}));
        print("No launched kernel spills, so there is nothing to tune.\n");
        return exit_success;
    }

    const std::vector<Result> results = results_of(measured, options.min_gain_percent);
    print(result_table(results, measured.devices.size() > 1));
    for (const std::string& build : measured.failed) {
        print(fmt::format("Left out, because the application failed under it: {}.\n", build));
    }
    save(options.output, rules_file(options, measured, results));

    const auto rules = std::ranges::count_if(results, &Result::won);
    if (rules > 0) {
        print(
            fmt::format("\nWrote {} to {}.\n", counted(rules, "rule"), printable(options.output)));
        return exit_success;
    }
    print(fmt::format("\n{}, so {} has no rule.\n",
                      std::ranges::any_of(results, &Result::compared)
                          ? "The result is inconclusive: no build won beyond the noise"
                          : "There is no other build that runs",
                      printable(options.output)));
    return exit_violation;
}

}  // namespace zeshim::cli
