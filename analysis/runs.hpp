#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/log/records.hpp"

// Which files there are, and which of them belong together.
namespace zeshim {

// The regular files in a folder, sorted, without hidden ones. A missing folder has none.
std::vector<std::string> files_in(const std::string& folder);

// A process, as far as its first record tells.
struct LoggedProcess {
    std::string path;
    log::Stamp stamp;
    log::Process record;
    std::uint64_t last_write_ms = 0;
};

// Leaves out what is no log, and pipes, which can be read only once. Only the `joined` files, which
// may hold several processes, are read past their first record.
std::vector<LoggedProcess> logged_processes(const std::vector<std::string>& files,
                                            const std::vector<std::string>& joined);

struct Run {
    std::string id;
    std::vector<LoggedProcess> processes;  // oldest first
};

// Oldest first. A process whose parent logged on the same host belongs to the parent's run.
std::vector<Run> group_into_runs(std::vector<LoggedProcess> processes);

}  // namespace zeshim
