#pragma once

#include <string>
#include <vector>

#include "analysis/job.hpp"
#include "analysis/runs.hpp"

namespace zeshim::cli {

// The logs that a command was asked to read.
struct LogInput {
    std::vector<std::string> paths;  // files and folders; none is the log folder's newest run
    std::string run;                 // an id, "latest" or "previous"
    std::vector<std::string> ranks;  // lists such as "0-3,7"
    std::string app;
    bool with_timelines = false;
};

// A pipe is taken for a log.
bool holds_logs(const std::string& path);

// Says on stderr what it skipped. Throws if a path is missing or nothing could be read.
Job load_job(const LogInput& input);

// A file or folder or, if there is none of that name, a run in the log folder.
LogInput path_or_run(const std::string& name);

std::vector<Run> list_runs(const std::vector<std::string>& paths);

void say_skipped(const Job& job);
// For output that has no place of its own to say so. `subject` is such as "the baseline".
void say_gaps(const Job& job, std::string_view subject);

}  // namespace zeshim::cli
