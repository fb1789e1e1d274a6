// The whole program's time with the rules and without. It holds what kernel times leave out, such
// as the cost of a change between 128 and 256 registers.
#pragma once

#include "cli/commands/tune/runner.hpp"

namespace zeshim::cli {

struct TimedPolicy {
    std::string name;
    std::vector<double> seconds;
};

// Returns the times with the rules, with no rebuild, and under the configuration alone if that runs
// other builds than both. It returns none if the application fails with the rules.
std::vector<TimedPolicy> time_whole_program(Runner& runner, const std::string& rules,
                                            unsigned repeats);

// Returns one sentence for the first policy, and one that sets it against each of the others.
std::vector<std::string> comparison_text(const std::vector<TimedPolicy>& timed);

}  // namespace zeshim::cli
