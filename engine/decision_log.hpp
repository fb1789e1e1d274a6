#pragma once

#include "engine/module.hpp"

namespace zeshim::engine {

// Writes the kernel's record and its candidates', with the winner of its race if it has had one.
// Nothing is ever read back from them.
void log_decision(const Module& module, const Decision& decision, Repeat repeat = Repeat::left_out,
                  std::span<const log::Race> races = {});

// Writes the kernel as it stands. Returns false if the log has left that out as a repeat.
bool log_pending(const Module& module, const Decision& decision);

// With the group limit that launches go by, which can be less than the driver's.
Figures logged_figures(const Trial& trial);

}  // namespace zeshim::engine
