#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace zeshim::cli {

struct Tasks {
    std::size_t count = 0;
    std::size_t at_once = 1;
    std::string temporary_dir;  // their TMPDIR, so that a task that is killed leaves nothing behind
    int final_status = 0;       // a task that ends with this one ends all
    std::function<int(std::size_t index)> run;
};

// Runs each task in a process of its own, in their order, and returns the highest exit status.
// Throws DeathBySignal if the user interrupts them.
int run_tasks(const Tasks& tasks);

}  // namespace zeshim::cli
