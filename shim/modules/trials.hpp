#pragma once

#include <span>

#include "policies/rebuild/candidate.hpp"
#include "shim/modules/module_state.hpp"

// Building a candidate and measuring its kernels: the one mechanism behind every rebuild.
namespace zeshim {

using Judge = void (*)(const KernelCase&, Trial&);

// Adds a trial to each decision; those for which it is the best so far keep the module.
// False if the module did not build.
bool run_trial(ModuleState& module, std::span<Decision* const> decisions, const Recipe& recipe,
               const Candidate& candidate, Judge judge);

// A decision, not yet studied, for every kernel of the program that the driver can create.
std::vector<Decision> survey(ModuleState& module);

}  // namespace zeshim
