#include "shim/runtime/log_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <system_error>

#include "policies/environment.hpp"

namespace zeshim {
namespace {

constexpr std::size_t runs_kept = 100;

void remove_old_runs(const File& folder) {
    std::map<std::string, std::vector<std::string>> files_by_run;
    for (std::string& name : folder.list()) {
        if (!name.ends_with(".jsonl")) continue;
        files_by_run[name.substr(0, name.find('.'))].push_back(std::move(name));
    }
    if (files_by_run.size() < runs_kept) return;

    std::multimap<time_t, const std::vector<std::string>*> oldest_first;
    for (const auto& [run, names] : files_by_run) {
        struct stat status {};
        fstatat(folder.descriptor(), names.front().c_str(), &status, AT_SYMLINK_NOFOLLOW);
        oldest_first.emplace(status.st_mtime, &names);
    }
    for (; oldest_first.size() >= runs_kept; oldest_first.erase(oldest_first.begin())) {
        for (const std::string& name : *oldest_first.begin()->second) {
            unlinkat(folder.descriptor(), name.c_str(), 0);
        }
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
