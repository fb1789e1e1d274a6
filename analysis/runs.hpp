#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/log/records.hpp"

// Finds the log files, and groups their processes into runs.
namespace zeshim {

// Returns the regular files in a folder, sorted, without hidden ones. A missing folder has none.
std::vector<std::string> files_in(const std::string& folder);

// A process, as far as its first record tells.
struct LoggedProcess {
    std::string path;
    log::Stamp stamp;
    log::Process record;
    std::uint64_t last_write_ms = 0;
};

// Returns the processes that wrote these files. Leaves out files that are not logs, and pipes,
// which can be read only once. Only the `joined` files, which may hold several processes, are read
// past their first record.
std::vector<LoggedProcess> logged_processes(const std::vector<std::string>& files,
                                            const std::vector<std::string>& joined);

struct Run {
    std::string id;
    std::vector<LoggedProcess> processes;  // oldest first
};

// Returns the runs, ordered by when their last process started. A process whose parent logged on
// the same host belongs to the parent's run.
std::vector<Run> group_into_runs(std::vector<LoggedProcess> processes);

}  // namespace zeshim
