// `zeshim run` holds its run's mark between a script's steps. Where it has replaced itself with the
// program, the mark went with exec, and is taken again here.
#include <unistd.h>

#include <cstdlib>

#include "policies/config/environment.hpp"
#include "policies/config/running_jobs.hpp"
#include "shim/runtime.hpp"

namespace zeshim {
namespace {

constinit const RunningMark* leaders_mark = nullptr;

[[gnu::constructor]] void mark_run_if_leader() {
    const char* const leader = secure_getenv(run_leader_variable);
    if (!leader || std::strtol(leader, nullptr, 10) != getpid() || environment::disabled()) return;
    guarded("marking the run", [] {
        if (!leaders_mark)
            leaders_mark = new RunningMark(environment::log_dir(), environment::run_id());
    });
}

}  // namespace
}  // namespace zeshim
