#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/job.hpp"
#include "cli/process/folders.hpp"
#include "cli/process/preload.hpp"
#include "policies/config/config.hpp"

namespace zeshim::cli {

// What one run does, on top of the configuration and the rules.
struct Policy {
    std::string name;
    std::vector<std::string> assignments;
};

// Runs the application, timed, under one policy after another, with a line on stderr for each run.
class Runner {
public:
    // Logs are kept in a new folder within `log_dir`, or not at all if that is empty.
    Runner(std::vector<std::string> application, const Config& config, const std::string& log_dir);

    // For later runs, on top of the configuration.
    void set_rules(const std::string& toml) const;

    // Empty if the application failed. Throws DeathBySignal if the user interrupts it.
    std::optional<Job> run(const Policy& policy, const std::string& stage);

private:
    std::string output_file(const std::string& run) const;
    void prepare_child(const Policy& policy, const std::string& run) const;

    std::vector<std::string> application_;
    std::string config_;
    std::optional<TempFolder> temporary_;
    std::string folder_;
    Preload preload_;
    off_t input_start_;
    unsigned runs_ = 0;
};

}  // namespace zeshim::cli
