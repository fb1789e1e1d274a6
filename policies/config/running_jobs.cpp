#include "policies/config/running_jobs.hpp"

#include <fcntl.h>

#include <system_error>

#include "base/hash.hpp"
#include "policies/config/environment.hpp"

namespace zeshim {
namespace {

// Empty if it cannot be had.
File open_lock_file(const std::string& log_dir) {
    try {
        make_private_dirs(parent_path(log_dir));
        return {parent_path(log_dir) + "/running.lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK};
    } catch (const std::system_error&) {
        return {};
    }
}

}  // namespace

RunningMark::RunningMark(const std::string& log_dir, const std::string& run) {
    if (!environment::is_default_log_dir(log_dir)) return;
    lock_ = FileLock::try_lock(open_lock_file(log_dir), Hash().add(run), FileLock::Kind::shared)
                .value_or(FileLock());
}

RunningJobs::RunningJobs(const std::string& log_dir) : file_(open_lock_file(log_dir)) {}

std::optional<bool> RunningJobs::contains(const std::string& run) const {
    return FileLock::is_locked(file_, Hash().add(run));
}

}  // namespace zeshim
