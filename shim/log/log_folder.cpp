#include "shim/log/log_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <system_error>

#include "policies/config/environment.hpp"
#include "policies/config/running_jobs.hpp"

namespace zeshim {
namespace {

constexpr std::size_t runs_kept = 100;
// Where locks cannot tell whether a run is still going, it stays for longer than any job lasts.
constexpr time_t longest_job_seconds = time_t{30} * 24 * 60 * 60;

using Names = std::vector<std::string>;

time_t last_write(const File& folder, std::span<const std::string> names) {
    time_t latest = 0;
    for (const std::string& name : names) {
        struct stat status {};
        fstatat(folder.descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW);
        latest = std::max(latest, status.st_mtime);
    }
    return latest;
}

void remove_old_runs(const File& folder) {
    std::map<std::string, Names> files_by_run;
    for (std::string& name : folder.list()) {
        if (!name.ends_with(".jsonl")) continue;
        files_by_run[name.substr(0, name.find('.'))].push_back(std::move(name));
    }
    if (files_by_run.size() < runs_kept) return;

    // A run may have a thousand files, so one stands for them until the run comes up for removal.
    std::multimap<time_t, std::string> oldest_first;
    for (const auto& [run, names] : files_by_run) {
        oldest_first.emplace(last_write(folder, std::span(names).first(1)), run);
    }
    const RunningJobs running(folder.path());
    while (oldest_first.size() >= runs_kept) {
        const auto oldest = oldest_first.extract(oldest_first.begin());
        const std::optional<bool> is_running = running.contains(oldest.mapped());
        if (is_running == true) continue;
        const Names& names = files_by_run[oldest.mapped()];
        const time_t written = last_write(folder, names);
        if (!is_running && written > time(nullptr) - longest_job_seconds) continue;
        if (written > oldest.key()) {
            oldest_first.emplace(written, oldest.mapped());
            continue;
        }
        for (const std::string& name : names) unlinkat(folder.descriptor(), name.c_str(), 0);
    }
}

}  // namespace

File open_log_folder(const std::string& dir, bool prune) {
    if (dir.empty()) {
        throw std::system_error(ENOENT, std::generic_category(), "set ZESHIM_LOG_DIR or HOME");
    }
    struct stat status {};
    if (lstat(dir.c_str(), &status) != 0) {
        make_private_dirs(dir);
    } else if (S_ISLNK(status.st_mode) && status.st_uid != geteuid() && status.st_uid != 0) {
        throw std::system_error(ELOOP, std::generic_category(), dir + " is another user's symlink");
    }
    if (prune && !environment::variable("ZESHIM_LOG_DIR")) {
        remove_old_runs(File(dir, O_RDONLY | O_DIRECTORY));
    }
    return File(dir, O_PATH | O_DIRECTORY);
}

}  // namespace zeshim
