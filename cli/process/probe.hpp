#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/process/child.hpp"
#include "cli/process/folders.hpp"
#include "cli/process/level_zero.hpp"
#include "cli/process/simulation.hpp"

namespace zeshim::cli {

// Runs Level Zero work in a child process, since a driver starts only once, for one device, and may
// crash.
class Probe {
public:
    struct Plan {
        std::optional<SimulatedDevice> device;  // empty means the machine's own GPU
        std::vector<std::string> assignments;   // applied over the configuration in force
        std::string app;                        // the program name that rules match
        unsigned timeout_seconds = 0;           // 0 means no limit
        std::string cache_dir;                  // for `assignments` that turn the cache on
        std::string inspection;                 // the value of environment::inspect_variable
    };

    // Returns when the child has ended. Throws DeathBySignal if the user interrupts it.
    Probe(const Plan& plan, const std::function<void(LevelZero&)>& work);

    const Trace& trace() const { return trace_; }
    bool lacks_device() const { return trace_.lacks_device; }
    bool has_device() const { return trace_.gpus > 0 && !lacks_device(); }
    bool crashed() const { return ending_.signal != 0; }
    // Returns the cause of a failure, then the driver's last output. Empty if all went well.
    std::vector<std::string> failure() const;
    // Returns the paths of the logs that the shim wrote. The files last as long as the probe.
    std::vector<std::string> logs() const;

private:
    void run(const Plan& plan, const std::function<void(LevelZero&)>& work);

    TempFolder folder_;
    Trace trace_;
    Ending ending_;
};

}  // namespace zeshim::cli
