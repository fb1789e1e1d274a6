#pragma once

#include "shim/modules/module_state.hpp"

namespace zeshim {

// Tries what the policies propose for a kernel that needs attention, and keeps the outcome in the
// module's decisions. The caller holds the module's lock.
Decision& search_sibling(ModuleState& module, Decision wanted);

}  // namespace zeshim
