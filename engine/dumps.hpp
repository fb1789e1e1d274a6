#pragma once

#include "engine/module.hpp"

namespace zeshim::engine {

// Writes a source of this module's, if dump.enabled says so. `label` is a candidate's.
void dump_if_asked(const Module& module, const Settings& settings,
                   const std::vector<std::string>& rules, const ModuleSource& source,
                   const std::string& label = {});

}  // namespace zeshim::engine
