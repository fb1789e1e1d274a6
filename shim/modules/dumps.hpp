#pragma once

#include "shim/modules/module_state.hpp"

namespace zeshim {

// Writes a source of this module's, if dump.enabled says so. `label` is a candidate's.
void dump_if_asked(const ModuleState& module, const Settings& settings,
                   const std::vector<std::string>& rules, const ModuleSource& source,
                   const std::string& label = {});

}  // namespace zeshim
