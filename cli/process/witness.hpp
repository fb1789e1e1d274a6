#pragma once

#include <sys/types.h>

#include <csignal>
#include <span>
#include <vector>

#include "cli/process/descriptors.hpp"

namespace zeshim::cli {

// Remembers main's arguments, which a witness overwrites in its own copy of the process.
void note_command_line(std::span<char*> argv);

// A signal does not say whether it was sent to this process alone or to the whole job, child
// included. So an idle process, the witness, stands beside the child: a signal that reaches the
// witness has reached the child too. The witness also keeps this process and the child in step
// while this process is stopped and can do nothing itself.
class Witness {
public:
    // All signals must be blocked. The last `child_words` words of this process's command line are
    // the child's command line.
    Witness(pid_t child, std::size_t child_words);
    ~Witness();
    Witness(const Witness&) = delete;
    Witness& operator=(const Witness&) = delete;

    bool is_sender_of(const siginfo_t& signal) const { return pid_ > 0 && signal.si_pid == pid_; }

    // Returns the signals that the witness has received since the last call. The list is empty if
    // the witness could not start or was killed.
    std::vector<int> take_signals() const;

    // Tells the witness whether this process is stopping because the child has stopped.
    void note_following_child(bool following) const;

private:
    Pipe reports_;
    pid_t pid_;
};

}  // namespace zeshim::cli
