#include "cli/commands/tune.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "analysis/races.hpp"
#include "base/file.hpp"
#include "cli/command.hpp"
#include "cli/commands/tune/racing.hpp"
#include "cli/commands/tune/tuned_kernels.hpp"
#include "cli/commands/tune/whole_program.hpp"
#include "cli/output/prose.hpp"
#include "cli/output/terminal.hpp"
#include "cli/process/folders.hpp"
#include "policies/config/environment.hpp"
#include "policies/config/spelling.hpp"

namespace zeshim::cli {
namespace {

std::string shown_name(const TunedKernel& kernel) {
    return kernel.row->short_name + (kernel.key.module.empty() ? "" : " in " + kernel.key.module);
}

std::string outcome_text(const log::Race& race) {
    if (race.outcome == "fits") return "fits the device";
    if (race.outcome != "measured") return race.outcome;
    // A winning original is set against the simplest rebuild.
    const std::string& loser =
        race.contenders.at(race.winner == race.contenders.at(0).build ? 1 : 0).build;
    return fmt::format("{:.0f}% less time than {}", 100 * gain_over(race, loser), loser);
}

std::string result_table(const std::vector<TunedKernel>& kernels, bool several_devices) {
    constexpr auto right = Table::Align::right;
    Table table({{"KERNEL"},
                 {"DEVICE"},
                 {"FROM ITEMS", right},
                 {"BUILD"},
                 {"SPILL", right},
                 {"TIME", right},
                 {"RANGE", right},
                 {"VERDICT"}});
    for (const TunedKernel& kernel : kernels) {
        const log::Kernel& record = kernel.row->record;
        std::string name = shown_name(kernel);
        std::string device = several_devices ? kernel.key.device : "";
        if (kernel.races.empty())
            table.add({name, device, "", Recipe{}.label(),
                       spill_text(record.before, record.spill_rounded), "", "",
                       "no other build to compare"});
        for (const log::Race& race : kernel.races) {
            std::string size =
                kernel.races.size() > 1 ? with_commas(race.from_items.value_or(0)) : "";
            const std::vector<std::vector<double>> times = times_of_main_shape(race);
            for (std::size_t i = 0; i < times.size(); ++i) {
                const log::RaceContender& each = race.contenders[i];
                if (race.times.empty() && each.build != race.winner) continue;
                table.add({std::exchange(name, ""), std::exchange(device, ""),
                           std::exchange(size, ""), each.build,
                           spill_text(each.figures, record.spill_rounded), median_text(times[i]),
                           range_text(times[i]),
                           each.build == race.winner ? outcome_text(race) : ""});
            }
        }
    }
    table.fit(screen_width(STDOUT_FILENO), {{"RANGE"}, {"KERNEL", 20}, {"SPILL"}});
    return table.render();
}

std::string comment(const std::string& line) { return "# " + printable(line) + '\n'; }

std::string evidence_for(const TunedKernel& kernel) {
    std::string toml =
        '\n' + comment(fmt::format("{} on {}{}", shown_name(kernel), kernel.key.device,
                                   kernel.races.empty() ? ": no other build to compare" : ""));
    for (const log::Race& race : kernel.races) {
        const std::string size = size_text(race);
        toml += comment(fmt::format("  {}{}: {}", race.winner, size.empty() ? "" : ' ' + size,
                                    outcome_text(race)));
        const std::vector<std::vector<double>> times = times_of_main_shape(race);
        for (std::size_t i = 0; !race.times.empty() && i < times.size(); ++i) {
            const log::RaceContender& each = race.contenders[i];
            toml += comment(fmt::format("    {}: spill {}, {}", each.build,
                                        spill_text(each.figures, kernel.row->record.spill_rounded),
                                        spread_text(times[i])));
        }
    }
    std::vector<std::string> groups;
    for (const log::GroupCount& group : kernel.launches.groups) groups.push_back(group_text(group));
    return toml + comment("  group sizes seen: " + joined(groups, ", "));
}

std::string rule_for(const TunedKernel& kernel) {
    if (kernel.builds().empty()) return {};
    std::string toml = fmt::format("[[rule]]\n{}\nmode = \"enforce\"\nrebuild.use = {}\n",
                                   kernel.key.match(), toml_string(kernel.builds()));
    if (kernel.needs_group_size()) {
        toml += fmt::format(
            "max_group_size = {}  # a promise: raise it if other input brings larger groups\n",
            kernel.max_group_size);
    }
    return toml;
}

std::string file_head(const TuneOptions& options, const Job& job,
                      const std::vector<std::string>& remarks) {
    constexpr std::size_t widest = 180;  // a configuration's line may have only so many dots
    std::string toml = comment("Written by `zeshim tune` for: " +
                               shortened(printable(joined(options.application, " ")), widest));
    for (const log::Device& device : job.devices) toml += comment(device_text(device));
    toml += comment(fmt::format("A win is a gain of at least {}% in device time, beyond the noise.",
                                options.min_gain_percent));
    toml +=
        comment("Use this file with `zeshim run --config`, or append it to your configuration.");
    for (const std::string& remark : remarks) toml += comment(remark);
    return toml;
}

std::string why_no_rule(const std::vector<TunedKernel>& kernels) {
    const auto has_races = [](const TunedKernel& kernel) { return !kernel.races.empty(); };
    return std::ranges::any_of(kernels, has_races)
               ? "The result is inconclusive: no build won beyond the noise"
               : "There is no other build that runs";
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
    constexpr unsigned racing_runs_for_each_repeat = 6;
    RacingResult raced = race_until_settled(runner, options.min_gain_percent / 100,
                                            racing_runs_for_each_repeat * options.repeats);
    const Job job = std::move(raced.job).value_or(Job{});
    const std::vector<TunedKernel> kernels = tuned_kernels(job, config);
    std::vector<std::string> remarks;
    for (const std::string& policy : raced.failed)
        remarks.push_back(
            fmt::format("Left out, because the application failed with them: {}.", policy));
    if (kernels.empty() && remarks.empty()) {
        save(options.output, file_head(options, job, {}));
        print("No launched kernel spills, so there is nothing to tune.\n");
        return exit_success;
    }

    std::string rules;
    std::size_t rule_count = 0;
    for (const TunedKernel& kernel : kernels) {
        rules += evidence_for(kernel) + rule_for(kernel);
        if (!kernel.builds().empty()) ++rule_count;
    }
    std::string refusal = rule_count == 0 ? why_no_rule(kernels) : "";
    if (rule_count > 0) {
        const std::vector<TimedPolicy> timed = time_whole_program(runner, rules, options.repeats);
        if (timed.empty()) {
            refusal = "The application fails with the winners";
            rules.clear();
        } else {
            std::ranges::copy(comparison_text(timed), std::back_inserter(remarks));
        }
    }
    save(options.output, file_head(options, job, remarks) + rules);

    if (!kernels.empty()) print(result_table(kernels, job.devices.size() > 1) + '\n');
    const std::string output = printable(options.output);
    remarks.push_back(refusal.empty()
                          ? fmt::format("Wrote {} to {}.", counted(rule_count, "rule"), output)
                          : fmt::format("{}, so {} has no rule.", refusal, output));
    for (const std::string& remark : remarks)
        print(wrapped(remark, "", screen_width(STDOUT_FILENO)));
    return refusal.empty() ? exit_success : exit_violation;
}

}  // namespace zeshim::cli
