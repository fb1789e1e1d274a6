#pragma once

#include <optional>
#include <string>

#include "base/file_lock.hpp"

// Tracks which runs in the default log folder are still going, so that pruning spares them. A run's
// processes share a lock on one byte of a file beside that folder. Unlike a process id, a lock is
// seen from other hosts and containers, and ends with its holder.
namespace zeshim {

// Holds the id of the process that keeps the run's mark, even if it never calls Level Zero.
inline constexpr const char* run_leader_variable = "ZESHIM_RUN_LEADER";

// Marks a run as going while this object lives, in forked children too. It keeps no descriptor.
class RunningMark {
public:
    RunningMark() = default;
    // Holds no mark if locking fails, or if logs go to another folder, which is never pruned.
    RunningMark(const std::string& log_dir, const std::string& run);

    explicit operator bool() const { return lock_.held(); }

private:
    FileLock lock_;
};

class RunningJobs {
public:
    explicit RunningJobs(const std::string& log_dir);

    // Returns nothing on a file system without locks.
    std::optional<bool> contains(const std::string& run) const;

private:
    File file_;
};

}  // namespace zeshim
