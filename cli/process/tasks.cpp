#include "cli/process/tasks.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/file.hpp"
#include "cli/command.hpp"
#include "cli/config_flags.hpp"
#include "cli/process/child.hpp"

namespace zeshim::cli {
namespace {

int await_task() {
    int status = 0;
    while (::wait(&status) < 0) {
        if (errno != EINTR) throw_errno("wait for", "a process");
    }
    // A scheduler may signal the task before it does this process.
    if (WIFSIGNALED(status)) throw DeathBySignal{WTERMSIG(status)};
    return WEXITSTATUS(status);
}

int deal_out(const Tasks& tasks) {
    set_variable("TMPDIR", tasks.temporary_dir);
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    int highest = exit_success;
    for (std::size_t started = 0, ended = 0; ended < tasks.count; ++ended) {
        for (; started < tasks.count && started - ended < tasks.at_once; ++started)
            start_child([&] { return tasks.run(started); });
        const int status = await_task();
        if (status == tasks.final_status) return status;
        highest = std::max(highest, status);
    }
    return highest;
}

}  // namespace

int run_tasks(const Tasks& tasks) {
    const Ending ending = run_child([&] { return deal_out(tasks); });
    if (ending.interrupted || ending.signal != 0)
        throw DeathBySignal{ending.signal != 0 ? ending.signal : SIGINT};
    return ending.exit_code;
}

}  // namespace zeshim::cli
