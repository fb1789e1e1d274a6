#include "policies/running_jobs.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <system_error>

#include "base/hash.hpp"
#include "policies/environment.hpp"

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

struct flock byte_of(const std::string& run, short type) {
    struct flock range {};
    range.l_type = type;
    range.l_start = static_cast<off_t>(Hash().add(run).low() & 0x3fffffff);
    range.l_len = 1;
    return range;
}

}  // namespace

// This kind of lock belongs to the open file, which a mapping keeps open with no descriptor.
RunningMark::RunningMark(const std::string& log_dir, const std::string& run) {
    if (!environment::is_default_log_dir(log_dir)) return;
    const File file = open_lock_file(log_dir);
    struct flock range = byte_of(run, F_RDLCK);
    if (!file || ::fcntl(file.descriptor(), F_OFD_SETLK, &range) != 0) return;
    void* const mapping = ::mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file.descriptor(), 0);
    if (mapping != MAP_FAILED) mapping_.reset(mapping);
}

void RunningMark::Unmap::operator()(void* mapping) const { ::munmap(mapping, 1); }

RunningJobs::RunningJobs(const std::string& log_dir) : file_(open_lock_file(log_dir)) {}

std::optional<bool> RunningJobs::contains(const std::string& run) const {
    struct flock range = byte_of(run, F_WRLCK);
    if (!file_ || ::fcntl(file_.descriptor(), F_OFD_GETLK, &range) != 0) return std::nullopt;
    return range.l_type != F_UNLCK;
}

}  // namespace zeshim
