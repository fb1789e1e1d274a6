#pragma once

#include "engine/module.hpp"

namespace zeshim::engine {

// Writes the kernel's record and its candidates'. Nothing is ever read back from them.
void log_decision(const Module& module, const Decision& decision);

// With the group limit that launches go by, which can be less than the driver's.
Figures logged_figures(const Trial& trial);

}  // namespace zeshim::engine
