#include "cli/commands/tune/runner.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>

#include "analysis/merge.hpp"
#include "base/file.hpp"
#include "cli/commands/config.hpp"
#include "cli/commands/input.hpp"
#include "cli/output/terminal.hpp"
#include "cli/process/child.hpp"
#include "cli/process/descriptors.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

// Every run must read the same: a file from its start, and nothing from a pipe or a terminal.
void rewind_input(off_t start) {
    if (start >= 0 && ::lseek(STDIN_FILENO, start, SEEK_SET) == start) return;
    const File nothing("/dev/null", O_RDONLY);
    if (::dup2(nothing.descriptor(), STDIN_FILENO) < 0) throw_errno("read", nothing.path());
}

std::string new_folder_in(const std::string& parent) {
    make_private_dirs(parent);
    std::string path = absolute_path(parent) + "/tune-XXXXXX";
    if (::mkdtemp(path.data()) == nullptr) throw_errno("create a folder in", parent);
    say(fmt::format("keeping each run's logs and output in {}", path));
    return path;
}

}  // namespace

Runner::Runner(std::vector<std::string> application, const Config& config,
               const std::string& log_dir)
    : application_(std::move(application)),
      config_(config_as_toml(config)),
      folder_(log_dir.empty() ? temporary_.emplace().path() : new_folder_in(log_dir)),
      input_start_(::lseek(STDIN_FILENO, 0, SEEK_CUR)) {
    // The path is absolute, since the application may move.
    const std::string cache = environment::cache_dir();
    set_variable("ZESHIM_CACHE_DIR", cache.empty() ? folder_ + "/cache" : cache);
    set_variable("ZESHIM_RUN_ID", "tune-" + safe_file_name(temporary_name()));
}

std::string Runner::output_file(const std::string& run) const {
    return fmt::format("{}/{}.out", folder_, temporary_ ? "last" : run);
}

void Runner::prepare_child(const Policy& policy, const std::string& run) const {
    rewind_input(input_start_);
    set_variable("ZESHIM_CONFIG", config_file());
    set_variable("ZESHIM_SET",
                 "log.enabled=true\ncache.enabled=true\ndump.enabled=false\ntrace.launches="
                 "false\nrebuild.wait=launch\nrebuild.compile=true\n" +
                     joined(policy.assignments, "\n"));
    set_variable("ZESHIM_LOG_DIR", fmt::format("{}/{}", folder_, run));
    capture_output(output_file(run));
}

std::optional<FinishedRun> Runner::run(const Policy& policy, const std::string& stage) {
    const std::string config = config_ + policy.rules;
    Config::parse(config, config_file());  // a mistake would turn the shim off
    write_file_atomically(config_file(), as_bytes(config));

    const std::string run = safe_file_name(fmt::format("{:03}-{}", ++runs_, policy.name));
    print_to_stderr(fmt::format("zeshim: {}: {} ... ", stage, policy.name));
    const auto start = std::chrono::steady_clock::now();
    Ending ending;
    try {
        ending =
            run_program(application_, Descriptors::shared, [&] { prepare_child(policy, run); });
    } catch (const StartError&) {
        print_to_stderr("failed\n");
        throw;
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (ending.interrupted) {
        print_to_stderr("interrupted\n");
        throw DeathBySignal{ending.signal != 0 ? ending.signal : SIGINT};
    }
    if (!ending.succeeded()) {
        print_to_stderr(fmt::format("the application {}\n", ending.described()));
        for (const auto& line : last_lines(output_file(run))) {
            print_to_stderr(fmt::format("  {}\n", printable(line)));
        }
        return std::nullopt;
    }
    print_to_stderr(fmt::format("{:.1f} s\n", taken.count()));
    Job job = merge_logs(files_in(fmt::format("{}/{}", folder_, run)));
    say_skipped(job);
    say_gaps(job, "its log");
    return FinishedRun{std::move(job), taken.count()};
}

}  // namespace zeshim::cli
