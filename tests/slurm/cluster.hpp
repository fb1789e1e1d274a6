#pragma once

#include <list>

#include "tests/support/process.hpp"

namespace zeshim::test {

// Runs Slurm's own daemons, with three nodes on the loopback address. This needs root.
class Cluster {
public:
    Cluster();
    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;
    ~Cluster();

    // Returns a command, Slurm's or any other, that runs in `dir`, which all users can read.
    [[nodiscard]] Command command(const Arguments& words, const Environment& more = {}) const;
    // Like `command`, but for the user nobody, whose home is dir/"guest".
    [[nodiscard]] Command as_guest(const Arguments& words, const Environment& more = {}) const;
    // Returns the job's id.
    [[nodiscard]] std::string submit(const Arguments& flags, const std::string& script) const;
    // Waits for the job's end, and returns its state, such as COMPLETED.
    [[nodiscard]] std::string final_state(const std::string& job) const;

    TempDir dir;

private:
    void start(const Arguments& words);

    std::list<Process> daemons_;
};

}  // namespace zeshim::test
