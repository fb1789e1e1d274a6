#pragma once

#include "engine/module.hpp"

namespace zeshim::engine {

// Writes the records of the kernel and of its candidates, with the winners of any races in them.
// The engine never reads these records back.
void log_decision(const Module& module, const Decision& decision, Repeat repeat = Repeat::left_out,
                  std::span<const log::Race> races = {});

// Writes a pending record of the kernel as it stands. Returns false if the log has left the record
// out as a repeat.
bool log_pending(const Module& module, const Decision& decision);

// Returns the trial's figures with the group limit that launches go by, which can be less than the
// driver's limit.
Figures logged_figures(const Trial& trial);

}  // namespace zeshim::engine
