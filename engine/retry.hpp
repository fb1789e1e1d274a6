#pragma once

#include "engine/trials.hpp"

// A build can fail for too much scratch space, and succeed with more registers.
namespace zeshim::engine {

// For a module whose own build failed: whether to try it whole with 256 registers.
bool deserves_retry(Module& module, bool ran_out_of_device_memory, std::string_view build_log);

// Null, with a note in the log, if that fails too.
std::shared_ptr<const Binary> retry_large(const BuildSite& site);

}  // namespace zeshim::engine
