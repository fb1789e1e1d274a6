#pragma once

#include <sys/types.h>

#include <csignal>

namespace zeshim::cli {

// Holds all signals back, for relay_signals.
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

// Stands in for the child until it ends. The child gets each signal once, whether that was sent to
// this process, to its group or to each process of the job; when either stops, so does the other.
// The child's command line is the last `child_words` of this one.
ChildStatus relay_signals(pid_t child, std::size_t child_words, const HeldSignals& held);

// Takes the signal's default action, whatever this process has made of it.
void act_by_default(int signal);

}  // namespace zeshim::cli
