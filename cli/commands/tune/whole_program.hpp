// Times the whole program with the tuned rules and without them. That time includes what kernel
// times leave out, such as the cost of a change between 128 and 256 registers.
#pragma once

#include "cli/commands/tune/runner.hpp"

namespace zeshim::cli {

struct TimedPolicy {
    std::string name;
    std::vector<double> seconds;
};

// Returns the times with the rules, with no rebuild, and under the configuration alone. A policy is
// left out if it runs the same builds as an earlier one, or if its warm-up run fails. The result is
// empty if the application fails with the rules.
std::vector<TimedPolicy> time_whole_program(Runner& runner, const std::string& rules,
                                            unsigned repeats);

// Returns a sentence on the first policy, and a sentence that compares it with each other policy.
std::vector<std::string> comparison_text(const std::vector<TimedPolicy>& timed);

}  // namespace zeshim::cli
