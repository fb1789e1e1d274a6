#pragma once

#include "shim/modules/module_state.hpp"

namespace zeshim {

struct SwapOutcome {
    std::shared_ptr<Sibling> swapped;  // the module to hand out instead, if any
    std::unordered_map<std::string, Decision> decisions;
};

// Decides for all kernels of a module with shared state, before the application has its handle.
SwapOutcome search_swap(ModuleState& module);

}  // namespace zeshim
