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

// Level Zero work in a child process, since a driver starts once, for one device, and may crash.
class Probe {
public:
    struct Plan {
        std::optional<SimulatedDevice> device;  // none: the machine's own
        std::vector<std::string> assignments;   // over the configuration in force
        std::string app;                        // as rules see it
        unsigned timeout_seconds = 0;           // 0 is none
        std::string cache_dir;                  // for `assignments` that turn the cache on
        std::string inspection;                 // the value of environment::inspect_variable
    };

    // Returns when the child has ended. Throws DeathBySignal if the user interrupts it.
    Probe(const Plan& plan, const std::function<void(LevelZero&)>& work);

    const Trace& trace() const { return trace_; }
    bool lacks_device() const { return trace_.lacks_device; }
    bool has_device() const { return trace_.gpus > 0 && !lacks_device(); }
    bool crashed() const { return ending_.signal != 0; }
    // The cause, then the driver's last words. Empty if all went well.
    std::vector<std::string> failure() const;
    // What the shim wrote. They last as long as this does.
    std::vector<std::string> logs() const;

private:
    void run(const Plan& plan, const std::function<void(LevelZero&)>& work);

    TempFolder folder_;
    Trace trace_;
    Ending ending_;
};

}  // namespace zeshim::cli
