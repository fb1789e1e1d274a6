#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/job.hpp"
#include "cli/process/folders.hpp"
#include "cli/process/preload.hpp"
#include "policies/config/config.hpp"

namespace zeshim::cli {

// The settings and rules that one run adds to the user's configuration.
struct Policy {
    std::string name;
    std::vector<std::string> assignments;
    std::string rules;
};

struct FinishedRun {
    Job job;
    double seconds = 0;
};

// Runs the application under one policy after another, with a line on stderr for each run. The runs
// share a new run id, so each continues the races of the one before, and ignores all older races.
class Runner {
public:
    // Logs are kept in a new folder within `log_dir`, or not at all if that is empty.
    Runner(std::vector<std::string> application, const Config& config, const std::string& log_dir);

    // Returns nothing if the application failed. Throws DeathBySignal if the user interrupts it.
    std::optional<FinishedRun> run(const Policy& policy, const std::string& stage);

private:
    std::string config_file() const { return folder_ + "/config.toml"; }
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
