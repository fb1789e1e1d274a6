#pragma once

#include <functional>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "tests/support/files.hpp"

namespace zeshim::test {

// These settings limit a search to the cures that change registers, SIMD width and memory.
inline constexpr const char* untuned =
    "large_grf.other_spill_cost=false\nlarge_grf.schedule_for_pressure=false\n";

using Arguments = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

// Where both have a variable, `more` wins.
Environment merged(Environment base, const Environment& more);
Arguments joined(Arguments first, const Arguments& second);

struct Command {
    Arguments argv;  // argv[0] is looked up on PATH
    // The process inherits only PATH and the sanitizers' options, so it has no HOME by default.
    Environment env;
    std::string dir;    // the working directory; empty means the test's own
    std::string input;  // its stdin
    int timeout_seconds = 120;
};

struct Outcome {
    int status = 0;  // as a shell gives it: the exit code, or 128 + the signal
    int signal = 0;
    std::string out;
    std::string err;
};

// Prints an outcome for INFO(outcome).
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// A running process in a group of its own, which is killed when this object goes out of scope.
class Process {
public:
    explicit Process(const Command& command);
    ~Process();
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;

    [[nodiscard]] int pid() const { return pid_; }
    void send(int signal) const;
    // Returns once stdout or stderr holds `text`. Throws at the timeout or if the process ends
    // first.
    void wait_for_output(std::string_view text) const;
    // Throws at the timeout.
    Outcome wait();

private:
    [[nodiscard]] bool has_ended() const;
    [[nodiscard]] std::string output() const;
    void pause() const;

    TempDir streams_;
    std::string name_;
    double deadline_;
    int pid_ = 0;
};

Outcome run(const Command& command);
// Throws, with the output, unless the status is 0.
Outcome run_ok(const Command& command);

// Preloads the shim, and keeps its logs (dir/"logs"), its cache (dir/"cache") and HOME in `dir`.
// `settings` are `key=value` lines, as for `zeshim run --set`.
Environment shim_environment(const TempDir& dir, const std::string& settings = "");

// Waits until the condition holds, for up to half a minute.
bool eventually(const std::function<bool()>& condition);

}  // namespace zeshim::test
