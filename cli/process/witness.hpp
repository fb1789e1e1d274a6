#pragma once

#include <sys/types.h>

#include <csignal>
#include <span>
#include <vector>

#include "cli/process/descriptors.hpp"

namespace zeshim::cli {

// main's arguments, which a witness overwrites in its own copy.
void note_command_line(std::span<char*> argv);

// A signal does not say whether it was sent to this process alone or to the whole job, child
// included. So an idle process stands beside the child: what reaches it has reached the child too.
// It also keeps the two in step while this process is stopped and can do nothing itself.
class Witness {
public:
    // All signals must be blocked. The child's command line is the last `child_words` of this one.
    Witness(pid_t child, std::size_t child_words);
    ~Witness();
    Witness(const Witness&) = delete;
    Witness& operator=(const Witness&) = delete;

    bool is_sender_of(const siginfo_t& signal) const { return pid_ > 0 && signal.si_pid == pid_; }

    // All that it has received since the last call. Nothing, if it could not start or was killed.
    std::vector<int> take_signals() const;

    // Whether this process is stopping because the child has.
    void note_following_child(bool following) const;

private:
    Pipe reports_;
    pid_t pid_;
};

}  // namespace zeshim::cli
