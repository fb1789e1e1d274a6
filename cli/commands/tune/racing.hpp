#pragma once

#include "cli/commands/tune/runner.hpp"

namespace zeshim::cli {

struct RacingResult {
    std::optional<Job> job;  // of the last run; it is empty if the application took no cure
    std::vector<std::string> failed;  // the policies under which the application did not succeed
};

// Repeats the application until its races are settled, or gain nothing from another run, or have
// had `most_runs`. Every cure is on, or else the user's own if the application fails with that.
RacingResult race_until_settled(Runner& runner, double min_gain, unsigned most_runs);

// Returns the policy under which every kernel runs as the application built it.
Policy no_rebuild();

}  // namespace zeshim::cli
