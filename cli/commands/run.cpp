#include "cli/commands/run.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>

#include "analysis/merge.hpp"
#include "analysis/selection.hpp"
#include "base/clock.hpp"
#include "base/file.hpp"
#include "cli/commands/driver_choice.hpp"
#include "cli/commands/input.hpp"
#include "cli/output/columns.hpp"
#include "cli/output/prose.hpp"
#include "cli/output/terminal.hpp"
#include "cli/process/child.hpp"
#include "cli/process/folders.hpp"
#include "cli/process/preload.hpp"
#include "cli/process/simulation.hpp"
#include "formats/log/writer.hpp"
#include "policies/config/environment.hpp"
#include "policies/config/running_jobs.hpp"

namespace zeshim::cli {
namespace {

// Under `mpirun zeshim run`. A Slurm batch script has a rank too, but is not one of its job's.
std::optional<std::uint32_t> own_rank() {
    const bool in_batch_script = environment::variable("SLURM_PROCID") && !environment::job_id();
    return in_batch_script ? std::nullopt : environment::rank();
}

// The logs that the application and its children write from now on.
class NewLogs {
public:
    explicit NewLogs(std::string run) : run_(std::move(run)), earlier_(of_run()) {}

    const std::string& run() const { return run_; }

    std::vector<std::string> files() const {
        std::vector<std::string> fresh;
        for (const std::string& path : of_run()) {
            if (!earlier_.contains(path)) fresh.push_back(path);
        }
        return fresh;
    }

private:
    // By name alone, so that a thousand ranks do not each open a thousand files.
    std::set<std::string> of_run() const {
        const std::string folder = environment::log_dir();
        const std::string prefix = run_ + '.' + (own_rank() ? host_in_file_names() + '.' : "");
        std::set<std::string> paths;
        if (::access(folder.c_str(), R_OK | X_OK) != 0) return paths;
        for (const std::string& name : File(folder, O_RDONLY | O_DIRECTORY).list()) {
            if (name.starts_with(prefix)) paths.insert(fmt::format("{}/{}", folder, name));
        }
        return paths;
    }

    static std::string host_in_file_names() {
        std::array<char, 256> name{};
        ::gethostname(name.data(), name.size() - 1);
        return safe_file_name(name.data());
    }

    std::string run_;
    std::set<std::string> earlier_;
};

std::string why_no_log(const Config& config, const std::string& program) {
    if (environment::disabled()) {
        return "ZESHIM_DISABLE is set, so the shim did nothing";
    }
    if (!config.resolve({program.substr(program.rfind('/') + 1)}).settings.log.enabled) {
        return "there is no summary, because log.enabled is false";
    }
    const std::string folder = environment::log_dir();
    if (const auto problem = why_not_writable(folder)) {
        return fmt::format("there is no summary, because no log can be written: {}", *problem);
    }
    return "no Level Zero call was seen";
}

std::string summary_of(Job job, const std::string& who) {
    constexpr std::size_t most_rows = 5;
    const std::string totals = job.kernels.empty() ? "Level Zero was called, but no kernel was seen"
                                                   : totals_text(totals_of(job.kernels));
    std::string summary = fmt::format("zeshim: {}{}\n", who, totals);
    if (const std::string gaps = job.gaps.described(); !gaps.empty()) {
        summary += fmt::format("zeshim: this summary is incomplete: {}\n", gaps);
    }
    std::erase_if(job.kernels, [](auto& row) {
        return pressure_bytes(row.record.before) == 0 && !row.is_rebuilt();
    });
    sort_kernels(job, "impact");
    const std::span rows(job.kernels.data(), std::min(job.kernels.size(), most_rows));
    summary += kernel_table(rows, job, Detail::brief, "zeshim:   ", screen_width(STDERR_FILENO));
    if (const std::size_t left_out = job.kernels.size() - rows.size())
        summary += fmt::format("zeshim:   and {}, which the report shows\n",
                               counted(left_out, "more row"));
    if (!job.disagreements.empty()) {
        summary += fmt::format("zeshim: ranks disagree on {}\n",
                               counted(job.disagreements.size(), "kernel"));
    }
    std::erase_if(job.notes, [](const CountedNote& each) { return each.note.level != "warning"; });
    job.notes.resize(std::min(job.notes.size(), most_rows));
    for (const CountedNote& note : job.notes) {
        summary += fmt::format("zeshim: {}\n", printable(note_text(note)));
    }
    return summary;
}

// Without a shared cache a miss is what every first run has.
std::string shared_misses(const Job& job) {
    std::map<std::string, std::pair<std::uint64_t, std::string>> by_cause;
    for (const KernelRow& row : job.kernels) {
        if (!row.record.miss) continue;
        auto& [count, detail] = by_cause[*row.record.miss];
        if (count++ == 0) detail = row.record.miss_detail.value_or("");
    }
    std::string lines;
    for (const auto& [cause, misses] : by_cause) {
        lines += fmt::format("zeshim: {} missed the shared cache: {}\n",
                             counted(misses.first, "kernel"), printable(misses.second));
    }
    return lines;
}

// A driver that does not know a device simulates another, without a word.
void warn_of_other_device(const Job& job, const SimulatedDevice& wanted) {
    for (const log::Device& device : job.devices) {
        if (device.device == wanted.family) continue;
        say(fmt::format("driver {} cannot simulate {}: these figures are another device's",
                        device.driver_version, wanted.name));
    }
}

void summarise(const NewLogs& logs, const Config& config, const RunOptions& options) {
    const bool is_rank = own_rank().has_value();
    const std::string who = is_rank ? "rank 0: " : "";
    ProcessFilter filter;
    if (is_rank) filter.ranks.add(0);
    Job job = merge_logs(logs.files(), filter);
    // Other ranks may be in the middle of a line.
    if (!is_rank) say_skipped(job);
    if (job.processes == 0 && job.gaps.may_hide_kernels()) {
        return say(who + "there is no summary, because the log could not be written");
    }
    if (job.processes == 0) return say(who + why_no_log(config, options.application.front()));

    if (!options.simulate.empty()) warn_of_other_device(job, simulated_device(options.simulate));

    const std::string folder = options.log_dir.empty() ? "" : shell_word(options.log_dir) + ' ';
    const std::string misses =
        config.resolve({}).settings.cache.shared.empty() ? "" : shared_misses(job);
    print_to_stderr(fmt::format("{}{}zeshim: {}: zeshim report {}--run {}\n",
                                summary_of(std::move(job), who), misses,
                                is_rank ? "all ranks" : "details", printable(folder), logs.run()));
}

// Only this process can tell of a signal. A log that breaks off must go on showing that.
void log_failure(const NewLogs& logs, const Ending& ending) {
    const std::vector<std::string> files = logs.files();
    if (ending.succeeded() || files.empty()) return;
    const File file(files.front(), O_RDWR | O_APPEND | O_NOFOLLOW);
    char last = 0;
    if (::pread(file.descriptor(), &last, 1, file.status().st_size - 1) != 1 || last != '\n')
        return;
    const log::Stamp stamp{static_cast<std::uint64_t>(milliseconds(CLOCK_REALTIME)), logs.run(),
                           static_cast<std::uint32_t>(::getpid()), own_rank()};
    file.write_all(
        as_bytes(log::to_line(stamp, log::Failure{static_cast<std::uint32_t>(ending.exit_code),
                                                  static_cast<std::uint32_t>(ending.signal)})));
}

// The application may change its directory before the shim or a child reads them.
void anchor_folders(const RunOptions& options) {
    if (!options.log_dir.empty()) set_variable("ZESHIM_LOG_DIR", options.log_dir);
    for (const char* name : {"ZESHIM_LOG_DIR", "ZESHIM_CACHE_DIR", "ZESHIM_DUMP_DIR"}) {
        if (const auto folder = environment::variable(name))
            set_variable(name, absolute_path(*folder));
    }
}

}  // namespace

int run_application(const RunOptions& options) {
    const Config config = apply(options.config);
    anchor_folders(options);
    // A thousand ranks would each say the same.
    const bool speaks = own_rank().value_or(0) == 0;
    std::optional<DriverStack> stack = named_driver(options.driver, !options.simulate.empty());
    if (!options.simulate.empty()) {
        const SimulatedDevice device = simulated_device(options.simulate);
        if (!stack) stack = driver_for_program(options.application.front(), device, speaks);
        simulate(device);
        if (speaks) {
            say(fmt::format("simulating {}: kernels do not execute, so results are not valid",
                            device.name));
        }
    }
    if (stack) {
        stack->pass_on();
        // SYCL would load the system's OpenCL driver too, and two releases in one process abort.
        if (!stack->is_systems() && !environment::variable("ONEAPI_DEVICE_SELECTOR"))
            set_variable("ONEAPI_DEVICE_SELECTOR", "level_zero:*");
    }
    const auto enter_stack = [&] {
        if (stack) stack->enter(options.application);
    };
    const std::string run = environment::run_id();
    set_variable("ZESHIM_RUN_ID", run);
    std::optional<NewLogs> logs;
    if (speaks && !options.quiet) logs.emplace(run);
    const Preload preload;
    if (!logs && !preload.needs_cleanup()) {
        if (speaks) set_variable(run_leader_variable, std::to_string(::getpid()));
        enter_stack();
        become_program(options.application);
    }

    // A script's steps come and go, and between them its run is still going.
    const RunningMark running(environment::log_dir(), run);
    const Ending ending = run_program(options.application, Descriptors::handed_over, enter_stack);

    // Nothing that goes wrong from here on may change the application's status.
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    try {
        if (logs) {
            summarise(*logs, config, options);
            log_failure(*logs, ending);
        }
    } catch (const std::exception& error) {
        say(fmt::format("there is no summary: {}", error.what()));
    }
    if (ending.signal != 0) throw DeathBySignal{ending.signal};
    return ending.exit_code;
}

}  // namespace zeshim::cli
