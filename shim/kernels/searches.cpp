#include "shim/kernels/searches.hpp"

#include <unistd.h>

#include "shim/runtime.hpp"

namespace zeshim {
namespace {

struct ProcessScheduler {
    pid_t process;
    std::shared_ptr<engine::Scheduler> scheduler;
    ProcessScheduler* inherited;  // left as the fork found it
};

constinit std::atomic<ProcessScheduler*> newest = nullptr;

}  // namespace

engine::Scheduler& scheduler() {
    const pid_t process = getpid();
    ProcessScheduler* found = newest;
    if (found && found->process == process) return *found->scheduler;
    auto made = std::make_unique<ProcessScheduler>(ProcessScheduler{
        process, std::make_shared<engine::Scheduler>(runtime().settings.rebuild.max_workers),
        found});
    return *(newest.compare_exchange_strong(found, made.get()) ? made.release() : found)->scheduler;
}

void finish_searches(engine::AtExit searches) noexcept {
    const ProcessScheduler* found = newest;
    if (!found || found->process != getpid()) return;
    const OwnWork scope;
    found->scheduler->finish_all(searches);
}

}  // namespace zeshim
