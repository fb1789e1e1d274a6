#include "cli/commands/report.hpp"

#include <array>
#include <ctime>

#include "cli/command.hpp"
#include "cli/output/terminal.hpp"
#include "cli/process/folders.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

std::string local_time(std::uint64_t time_ms) {
    const auto seconds = static_cast<std::time_t>(time_ms / 1000);
    std::tm parts{};
    std::array<char, 64> chars{};
    if (::localtime_r(&seconds, &parts) == nullptr) return "?";
    return {chars.data(), std::strftime(chars.data(), chars.size(), "%F %T", &parts)};
}

std::string run_table(const std::vector<Run>& runs) {
    Table table({{"RUN"}, {"STARTED"}, {"PROCESSES", Table::Align::right}, {"MODE"}, {"APP"}});
    for (const Run& run : runs) {
        const LoggedProcess& first = run.processes.front();
        table.add({run.id, local_time(first.stamp.time_ms), with_commas(run.processes.size()),
                   first.record.mode, first.record.program()});
    }
    return table.render();
}

}  // namespace

int run_report(const ReportOptions& options) {
    if (options.list_runs) {
        print(run_table(list_runs(options.input.paths)));
    } else {
        require_apart(options.style.output, options.input.paths);
        LogInput input = options.input;
        input.with_timelines = options.style.format == "trace";
        write_report(load_job(input), options.style, environment::cache_dir());
    }
    return exit_success;
}

}  // namespace zeshim::cli
