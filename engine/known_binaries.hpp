#pragma once

#include "engine/module.hpp"

// An application that caches a module's binary loads that in later runs. It is still the same
// module, with the same hash and source, even if the binary holds no SPIR-V.
namespace zeshim::engine {

// `source` is as the application gave it.
void remember_source(const Module& module, const ModuleSource& source, ByteView binary);

// The request that gave this very binary. Empty if it is another, or if the cache has lost it.
std::optional<ModuleRequest> recall_source(const Host& host, const ModuleRequest& native);

}  // namespace zeshim::engine
