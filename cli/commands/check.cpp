#include "cli/commands/check.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "analysis/comparison.hpp"
#include "analysis/completeness.hpp"
#include "analysis/saved_findings.hpp"
#include "base/file.hpp"
#include "cli/command.hpp"
#include "cli/commands/driver_choice.hpp"
#include "cli/output/report.hpp"
#include "cli/output/terminal.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

// A figure that can be held to a limit or a baseline.
struct Gauge {
    std::string_view key;
    std::string_view words;
    std::optional<std::uint32_t> (Figures::*figure)() const;
    std::optional<std::uint32_t> CheckOptions::*limit;

    bool is_bytes() const { return figure == &Figures::spill; }
    bool is_used(const CheckOptions& options) const {
        return options.*limit || (options.baseline && options.by == key);
    }
    std::optional<std::uint32_t> of(const KernelRow& row) const {
        return (row.launched().*figure)();
    }
    // The table has the bytes in a column.
    std::string with_value(const KernelRow& row, const std::string& why) const {
        return is_bytes() ? why : fmt::format("{} {}: {}", words, figure_text(of(row)), why);
    }
};

constexpr std::array gauges{
    Gauge{"spill", "spill", &Figures::spill, &CheckOptions::max_spill},
    Gauge{"loops", "accesses in loops", &Figures::loop_accesses, &CheckOptions::max_loop_accesses},
    Gauge{"traffic", "traffic", &Figures::traffic, &CheckOptions::max_traffic}};

struct Violation {
    const KernelRow* row;
    std::string why;
};

// A process that died before its first flush leaves kernels but no launches, and must not pass.
void keep_judged(Job& job, const KernelFilter& filter, const CheckOptions& options) {
    if (job.kernels.empty() && !job.runs.empty())
        throw CommandError("the log holds no kernel: nothing was checked");
    if (!job.runs.empty() && std::ranges::any_of(job.kernels, &KernelRow::launches_unknown)) {
        say("a process logged no launch, so every kernel that it created is checked");
    }
    std::erase_if(job.kernels, [&](const KernelRow& row) {
        return row.launches.launches == 0 && !row.launches_unknown && !options.include_unlaunched;
    });
    apply_filter(job, filter);
    if (job.kernels.empty())
        throw CommandError("no kernel matches the filters: nothing was checked");
    sort_kernels(job, "spill");
}

std::string spill_of(const KernelRow& row) {
    return spill_text(row.launched(), row.record.spill_rounded);
}

void check_limit(const Job& job, const Gauge& gauge, std::uint32_t limit,
                 std::vector<Violation>& violations) {
    for (const KernelRow& row : job.kernels) {
        if (gauge.of(row).value_or(0) <= limit) continue;
        violations.push_back(
            {&row, gauge.with_value(row, "over the limit of " + with_commas(limit))});
    }
}

std::string private_text(const Figures& build) {
    if (!build.private_traffic) return figure_text(build.private_bytes) + " private bytes";
    return counted(build.loop_private_accesses.value_or(0), "private access") + " in loops";
}

// Says how the kernel has got worse. Values move between the spill and private memory, so where the
// latter has changed, the two are judged together.
std::optional<std::string> why_worse(const KernelPair& pair, const Gauge& gauge,
                                     std::int64_t tolerance) {
    const Figures& was = pair.before->launched();
    const Figures& is = pair.after->launched();
    const std::int64_t private_growth =
        std::int64_t{is.private_bytes.value_or(0)} - was.private_bytes.value_or(0);
    if (gauge.is_bytes()) {
        if (private_growth != 0 && pair.change != Change::hurt) return std::nullopt;
        if (pair.growth_bytes > tolerance) return "the baseline has " + spill_of(*pair.before);
        if (private_growth <= tolerance) return std::nullopt;
        return private_text(is) + ", and more traffic";
    }
    // A baseline that has not counted as much private memory can speak only of the spill.
    Figures comparable = is;
    if (was.has_unread_private_memory() && private_growth <= 0)
        comparable.private_traffic = comparable.loop_private_accesses = 0;
    const std::int64_t had = (was.*gauge.figure)().value_or(0);
    if ((comparable.*gauge.figure)().value_or(0) - had <= tolerance) return std::nullopt;
    return gauge.with_value(*pair.after, "the baseline has " + with_commas(had));
}

void check_baseline(const Job& job, const Gauge& gauge, const CheckOptions& options,
                    std::vector<Violation>& violations) {
    auto [baseline, filter, is_baseline] =
        load_findings(path_or_run(options.baseline.value()), options.request);
    say_gaps(baseline, "the baseline");
    if (baseline.kernels.empty()) throw CommandError("the baseline holds no kernel");
    if (const std::string driver = drivers_of(baseline);
        !driver.empty() && driver != drivers_of(job))
        say(fmt::format("the baseline is from driver {}, and these figures are from {}", driver,
                        drivers_of(job)));
    // A baseline's file lacks the long names that a filter may match.
    if (!is_baseline) keep_matching(baseline, filter);
    for (const KernelPair& pair : compare(baseline, job)) {
        if (pair.after == nullptr || !gauge.of(*pair.after)) continue;
        const KernelRow& row = *pair.after;
        const auto now = gauge.is_bytes() ? pressure_bytes(row.launched()) : *gauge.of(row);
        if (pair.before && gauge.of(*pair.before)) {
            if (auto why = why_worse(pair, gauge, options.tolerance))
                violations.push_back({&row, std::move(*why)});
        } else if (!(options.*gauge.limit) && now > options.tolerance) {
            // With a limit, a kernel that has no figure in the baseline answers to that.
            violations.push_back(
                {&row, gauge.with_value(row, pair.before ? "the baseline lacks this figure"
                                                         : "not in the baseline")});
        }
    }
}

std::string violation_table(const std::vector<Violation>& violations, const Job& job) {
    Table table({{"KERNEL"},
                 {"DEVICE"},
                 {"RANKS"},
                 {"BUILD"},
                 {"SPILL", Table::Align::right},
                 {"VIOLATION"}});
    for (const auto& [row, why] : violations) {
        table.add({printable(row->short_name), row->record.device,
                   row->ranks == job.ranks ? "" : row->ranks.list(), row->launched_build(),
                   spill_of(*row), why});
    }
    table.fit(
        screen_width(STDOUT_FILENO),
        {{"BUILD"}, {"KERNEL", 24}, {"RANKS", 12}, {"KERNEL", 12}, {"DEVICE"}, {"VIOLATION", 20}});
    return table.render();
}

// Returns what the baseline holds now. A run, a program or an input can be a baseline too, and
// must not be written over.
Job replaceable_baseline(const CheckOptions& options) {
    const std::string& path = options.baseline.value();
    const auto refuse = [&](std::string_view why) {
        return CommandError(fmt::format("--update-baseline cannot write {}: {}", path, why));
    };
    if (path_or_run(path).paths.empty()) throw refuse("that is the name of a run");
    if (!std::filesystem::is_directory(parent_path(path))) throw refuse("there is no such folder");
    if (!std::filesystem::exists(path)) return {};
    if (!std::filesystem::is_regular_file(path)) throw refuse("it is no regular file");
    for (const std::string& input :
         options.input.paths.empty() ? std::vector{environment::log_dir()} : options.input.paths) {
        if (real_path(input) == real_path(path) || real_path(input) == parent_path(real_path(path)))
            throw refuse("it is among the inputs");
    }
    const Bytes content = read_file(path, max_saved_findings_bytes);
    if (!content.empty() && !starts_saved_findings(as_text(content).substr(0, 256)) &&
        !holds_logs(path))
        throw refuse("it is neither a baseline, a report nor a log");
    Job earlier;
    try {
        add_saved_findings(as_text(content), earlier);
    } catch (const FormatError&) {
        return {};  // a log, or a baseline with a conflict from a merge
    }
    return earlier;
}

void write_baseline(const Job& job, const Job& earlier, const std::string& path) {
    save(path, baseline_of(job));
    const std::uint64_t dropped = totals_of(compare(earlier, job)).count(Change::lost);
    print(fmt::format(
        "Wrote {} to {}{}\n", counted(totals_of(job.kernels).kernels, "kernel"), printable(path),
        dropped == 0 ? "" : fmt::format(", and dropped {} that it had", with_commas(dropped))));
}

void say_private_loops(const Job& job, const CheckOptions& options) {
    const std::uint64_t count = totals_of(job.kernels).private_in_loops;
    if (count == 0 || options.baseline || options.max_loop_accesses || options.max_traffic) return;
    say(
        fmt::format("the loops of {} access private memory, which only --max-loop-accesses, "
                    "--max-traffic and --baseline judge",
                    counted(count, "kernel")));
}

void require_known(const Job& job, const Gauge& gauge) {
    for (const KernelRow& row : job.kernels) {
        if (gauge.of(row)) continue;
        throw CommandError(fmt::format("the {} of {} is not in the log; --exclude leaves it out",
                                       gauge.key == "loops" ? "count of accesses" : gauge.words,
                                       row.short_name));
    }
}

}  // namespace

int run_check(const CheckOptions& options) {
    if (!options.require_complete &&
        std::ranges::none_of(gauges, [&](const Gauge& gauge) { return gauge.is_used(options); })) {
        throw CommandError("check needs --max-spill BYTES, another limit, or --baseline PATH");
    }
    use_named_driver(options.request.files.driver, true);
    const Job earlier = options.updates_baseline ? replaceable_baseline(options) : Job();
    Findings findings = load_findings(options.input, options.request);
    Job& job = findings.job;
    say_gaps(job, "the log");
    const std::string extent = fmt::format("{} {}", ending_text(job), unseen_text(job));
    if (!job.runs.empty()) say(extent);
    keep_judged(job, findings.filter, options);

    std::vector<Violation> violations;
    for (const Gauge& gauge : gauges) {
        if (const auto limit = options.*gauge.limit) check_limit(job, gauge, *limit, violations);
        if (options.baseline && options.by == gauge.key && !options.updates_baseline)
            check_baseline(job, gauge, options, violations);
    }

    say_private_loops(job, options);
    const std::string kernels = counted(totals_of(job.kernels).kernels, "kernel");
    if (!violations.empty()) {
        print(fmt::format("{}\nFAIL: {} in {}\n", violation_table(violations, job),
                          counted(violations.size(), "violation"), kernels));
        return exit_violation;
    }
    if (options.require_complete &&
        (!ended_well(job) || job.unseen_kernels.value_or(0) > options.max_unseen)) {
        print(fmt::format("FAIL: the run is incomplete. {}\n", extent));
        return exit_violation;
    }
    for (const Gauge& gauge : gauges) {
        if (gauge.is_used(options)) require_known(job, gauge);
    }
    if (job.gaps.may_hide_kernels()) throw CommandError("cannot pass on an incomplete log");
    if (options.updates_baseline) {
        write_baseline(job, earlier, options.baseline.value());
    } else {
        print(fmt::format("PASS: {} checked\n", kernels));
    }
    return exit_success;
}

}  // namespace zeshim::cli
