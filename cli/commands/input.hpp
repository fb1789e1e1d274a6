#pragma once

#include <string>
#include <vector>

#include "analysis/job.hpp"
#include "analysis/runs.hpp"

namespace zeshim::cli {

// The logs that a command was asked to read.
struct LogInput {
    std::vector<std::string> paths;  // files and folders; empty means the log folder's newest run
    std::string run;                 // an id, "latest" or "previous"
    std::vector<std::string> ranks;  // lists such as "0-3,7"
    std::string app;
    bool with_timelines = false;
};

// A pipe is assumed to hold a log.
bool holds_logs(const std::string& path);

// Reads and merges the logs, and says on stderr what it skipped. Throws if a path is missing or
// nothing could be read.
Job load_job(const LogInput& input);

// Takes `name` as a file or folder or, if none has that name, as a run in the log folder.
LogInput path_or_run(const std::string& name);

std::vector<Run> list_runs(const std::vector<std::string>& paths);

void say_skipped(const Job& job);
// Says on stderr what the job's logs lack, for output that has no place to say so. `subject` names
// the job, such as "the baseline".
void say_gaps(const Job& job, std::string_view subject);

}  // namespace zeshim::cli
