#pragma once

#include "cli/commands/tune/runner.hpp"

namespace zeshim::cli {

struct RacingResult {
    std::optional<Job> job;  // the last run's; empty if the application failed under every policy
    std::vector<std::string> failed;  // the policies under which the application did not succeed
};

// Repeats the application until its races are settled, a run adds no times, or `most_runs` runs are
// made. Every cure is on. If the application fails with that, the races start again with only the
// cures of the user's configuration.
RacingResult race_until_settled(Runner& runner, double min_gain, unsigned most_runs);

// Returns the policy under which every kernel runs as the application built it.
Policy no_rebuild();

}  // namespace zeshim::cli
