#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace zeshim::cli {

struct Tasks {
    std::size_t count = 0;
    std::size_t at_once = 1;
    std::string temporary_dir;  // the tasks' TMPDIR, so that a killed task leaves nothing behind
    int final_status = 0;       // a task that exits with this status ends all tasks
    std::function<int(std::size_t index)> run;
};

// Runs each task in a process of its own, in their order, and returns the highest exit status.
// Throws DeathBySignal if the user interrupts them.
int run_tasks(const Tasks& tasks);

}  // namespace zeshim::cli
