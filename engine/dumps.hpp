#pragma once

#include "engine/module.hpp"

namespace zeshim::engine {

// Dumps `source` if dump.enabled is set. `label` names the recipe if the source is a candidate's.
void dump_if_asked(const Module& module, const Settings& settings,
                   const std::vector<std::string>& rules, const ModuleSource& source,
                   const std::string& label = {});

}  // namespace zeshim::engine
