#include "cli/commands/input.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "analysis/merge.hpp"
#include "base/file.hpp"
#include "cli/command.hpp"
#include "cli/output/terminal.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

std::string default_folder() {
    std::string folder = environment::log_dir();
    if (folder.empty()) throw CommandError("there is no log folder: set ZESHIM_LOG_DIR or HOME");
    return folder;
}

std::string place_of(const std::vector<std::string>& paths) {
    return paths.empty() ? default_folder() : shortened(printable(joined(paths, ", ")), 200);
}

// A file that is named twice, or by itself and by its folder, is read once.
std::vector<std::string> files_under(const std::vector<std::string>& paths) {
    if (paths.empty()) return files_in(default_folder());
    std::vector<std::string> files;
    std::set<std::pair<dev_t, ino_t>> seen;
    const auto status_of = [](const std::string& path) {
        struct stat status {};
        if (::stat(path.c_str(), &status) != 0) throw_errno("read", path);
        return status;
    };
    for (const std::string& path : paths) {
        const bool is_folder = S_ISDIR(status_of(path).st_mode);
        for (const std::string& file : is_folder ? files_in(path) : std::vector{path}) {
            const struct stat status = status_of(file);
            if (seen.emplace(status.st_dev, status.st_ino).second) files.push_back(file);
        }
    }
    return files;
}

// Null for an id that no file starts with: it may still stand inside a file of many runs.
const Run* find_run(const std::vector<Run>& runs, const std::string& name) {
    if (name == "latest") return runs.empty() ? nullptr : &runs.back();
    if (name == "previous") return runs.size() < 2 ? nullptr : &runs[runs.size() - 2];
    const auto found = std::ranges::find(runs, name, &Run::id);
    return found == runs.end() ? nullptr : &*found;
}

// Files that name no run stay, so that whatever is wrong with them gets reported.
void narrow_to_run(const LogInput& input, std::vector<std::string>& files, ProcessFilter& filter) {
    const std::string name = input.run.empty() ? "latest" : safe_file_name(input.run);
    const std::vector<Run> runs = group_into_runs(logged_processes(files, input.paths));
    const Run* const chosen = find_run(runs, name);
    if (chosen == nullptr) {
        filter.runs = {name};
        return;
    }
    std::set<std::string> of_other_runs;
    for (const Run& run : runs) {
        for (const LoggedProcess& process : run.processes) {
            of_other_runs.insert(process.path);
        }
    }
    for (const LoggedProcess& process : chosen->processes) {
        filter.runs.insert(process.stamp.run);
        of_other_runs.erase(process.path);
    }
    std::erase_if(files, [&](const std::string& path) { return of_other_runs.contains(path); });
}

std::string why_empty(const LogInput& input) {
    const std::string place = place_of(input.paths);
    if (!input.ranks.empty() || !input.app.empty()) {
        return fmt::format("no process in {} matches --rank and --app", place);
    }
    if (!input.run.empty()) {
        return fmt::format("no run \"{}\" in {}; `zeshim report --list-runs` lists them", input.run,
                           place);
    }
    return fmt::format("no log records in {}{}", place,
                       input.paths.empty() ? "; `zeshim run -- APP` writes some" : "");
}

}  // namespace

bool holds_logs(const std::string& path) {
    if (std::filesystem::is_directory(path)) return !logged_processes(files_in(path), {}).empty();
    return !std::filesystem::is_regular_file(path) || path.ends_with(".jsonl") ||
           !logged_processes({path}, {}).empty();
}

Job load_job(const LogInput& input) {
    std::vector<std::string> files = files_under(input.paths);
    ProcessFilter filter{.app = input.app, .with_timelines = input.with_timelines};
    for (const std::string& list : input.ranks) filter.ranks.add(RankSet::parse(list));
    if (!input.run.empty() || input.paths.empty()) narrow_to_run(input, files, filter);
    Job job = merge_logs(files, filter);
    say_skipped(job);
    if (job.processes > 0 || !job.kernels.empty()) return job;
    if (!job.gaps.may_hide_kernels()) throw CommandError(why_empty(input));
    throw CommandError(
        fmt::format("no log records in {}: {}", place_of(input.paths), job.gaps.described()));
}

LogInput path_or_run(const std::string& name) {
    const auto is_of_run = [&](const std::string& path) {
        return path.substr(path.rfind('/') + 1).starts_with(name + '.');
    };
    const bool is_run = ::access(name.c_str(), F_OK) != 0 &&
                        (name == "latest" || name == "previous" ||
                         std::ranges::any_of(files_in(environment::log_dir()), is_of_run));
    return is_run ? LogInput{{}, name} : LogInput{{name}};
}

std::vector<Run> list_runs(const std::vector<std::string>& paths) {
    std::vector<Run> runs = group_into_runs(logged_processes(files_under(paths), paths));
    if (runs.empty()) throw CommandError(why_empty({paths}));
    return runs;
}

void say_skipped(const Job& job) {
    for (const Skipped& skipped : job.skipped) {
        say(fmt::format("skipped {}: {}{}", skipped.place, skipped.why,
                        skipped.count > 1
                            ? fmt::format(" (and {} more)", with_commas(skipped.count - 1))
                            : ""));
    }
}

void say_gaps(const Job& job, std::string_view subject) {
    const std::string gaps = job.gaps.described();
    if (!gaps.empty()) say(fmt::format("{} is incomplete: {}", subject, gaps));
}

}  // namespace zeshim::cli
