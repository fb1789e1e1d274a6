#include "cli/check_command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/analysis/comparison.hpp"
#include "cli/command.hpp"
#include "cli/output/columns.hpp"
#include "cli/terminal.hpp"

namespace zeshim::cli {
namespace {

struct Violation {
    const KernelRow* row;
    std::string why;
};

// A process that died before its first flush leaves kernels but no launches, and must not pass.
void keep_judged(Job& job, const CheckOptions& options) {
    if (job.kernels.empty()) throw CommandError("the log holds no kernel: nothing was checked");
    if (std::ranges::any_of(job.kernels, &KernelRow::launches_unknown)) {
        say("a process logged no launch, so every kernel that it created is checked");
    }
    std::erase_if(job.kernels, [&](const KernelRow& row) {
        return row.launches.launches == 0 && !row.launches_unknown && !options.include_unlaunched;
    });
    keep_matching(job, options.filter);
    if (job.kernels.empty())
        throw CommandError("no kernel matches the filters: nothing was checked");
    sort_kernels(job, "spill");
}

std::string spill_of(const KernelRow& row) {
    return spill_text(row.launched(), row.record.spill_rounded);
}

void check_limit(const Job& job, std::uint32_t limit, std::vector<Violation>& violations) {
    for (const KernelRow& row : job.kernels) {
        if (row.launched().spill_bytes.value_or(0) <= limit) continue;
        violations.push_back({&row, fmt::format("over the limit of {}", with_commas(limit))});
    }
}

void check_baseline(const Job& job, const CheckOptions& options,
                    std::vector<Violation>& violations) {
    Job baseline = load_path_or_run(*options.baseline);
    say_gaps(baseline, "the baseline");
    if (baseline.kernels.empty()) throw CommandError("the baseline holds no kernel");
    keep_matching(baseline, options.filter);
    for (const KernelPair& pair : compare(baseline, job)) {
        if (pair.after == nullptr) continue;
        if (pair.change == Change::hurt && pair.growth_bytes > options.tolerance) {
            violations.push_back({pair.after, "the baseline has " + spill_of(*pair.before)});
        }
        // A kernel with no figure in the baseline answers to --max-spill, if that is given.
        const bool is_new = pair.change == Change::gained || pair.change == Change::unknown;
        if (is_new && !options.max_spill &&
            pair.after->launched().spill_bytes > options.tolerance) {
            violations.push_back({pair.after, "not in the baseline"});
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
        table.add({shown_name(row->name), row->record.device,
                   row->ranks == job.ranks ? "" : row->ranks.list(), row->launched_build(),
                   spill_of(*row), why});
    }
    return table.render();
}

void require_known_spills(const Job& job) {
    for (const KernelRow& row : job.kernels) {
        if (row.launched().spill_bytes) continue;
        throw CommandError(fmt::format("the spill of {} is not in the log; --exclude leaves it out",
                                       shown_name(row.name)));
    }
}

}  // namespace

int run_check(const CheckOptions& options) {
    if (!options.max_spill && !options.baseline) {
        throw CommandError("check needs --max-spill BYTES, --baseline PATH or both");
    }
    Job job = load_job(options.input);
    say_gaps(job, "the log");
    keep_judged(job, options);

    std::vector<Violation> violations;
    if (options.max_spill) check_limit(job, *options.max_spill, violations);
    if (options.baseline) check_baseline(job, options, violations);

    const std::string kernels = counted(totals_of(job.kernels).kernels, "kernel");
    if (!violations.empty()) {
        print(fmt::format("{}\nFAIL: {} in {}\n", violation_table(violations, job),
                          counted(violations.size(), "violation"), kernels));
        return exit_violation;
    }
    require_known_spills(job);
    if (job.gaps.may_hide_kernels()) throw CommandError("cannot pass on an incomplete log");
    print(fmt::format("PASS: {} checked\n", kernels));
    return exit_success;
}

}  // namespace zeshim::cli
