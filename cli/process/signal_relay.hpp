#pragma once

#include <sys/types.h>

#include <csignal>

namespace zeshim::cli {

// Blocks all signals, so that `relay_signals` can take them.
class HeldSignals {
public:
    HeldSignals();
    ~HeldSignals() { release(); }
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;

    void release() const;

private:
    sigset_t earlier_mask_{};
    sighandler_t earlier_action_ = SIG_DFL;
};

struct ChildStatus {
    int status = 0;            // as waitpid gives it
    bool interrupted = false;  // this process was itself asked to end meanwhile
};

// Stands in for the child until it ends. The child gets each signal once, whether it was sent to
// this process, to its group or to each process of the job. When the child or this process stops,
// so does the other. The last `child_words` words of this process's command line are the child's
// command line.
ChildStatus relay_signals(pid_t child, std::size_t child_words, const HeldSignals& held);

// Takes the signal's default action, even if this process handles, ignores or blocks the signal.
void act_by_default(int signal);

}  // namespace zeshim::cli
