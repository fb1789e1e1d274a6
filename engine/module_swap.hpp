#pragma once

#include "engine/trials.hpp"

// A module whose kernels share state is built again whole, before the application has its handle.
namespace zeshim::engine {

// `kernels` has a fresh decision for each of the module's; those that need attention come back.
// `load` is given the binary that is to stand in for the module, if any, and throws BackendError if
// the driver refuses it. With rebuild.wait = "never" only the cache can give one, and a search goes
// on in the background to fill it.
std::vector<Decision> swap_module(const std::shared_ptr<Module>& module,
                                  const std::vector<Decision>& kernels, Backend& own_backend,
                                  const std::function<void(const Binary&)>& load);

}  // namespace zeshim::engine
