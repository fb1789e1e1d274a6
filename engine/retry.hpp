#pragma once

#include "engine/trials.hpp"

// A build can fail for too much scratch space, and succeed with more registers.
namespace zeshim::engine {

// For a prepared module that the compiler refused: whether to try it whole with 256 registers.
bool deserves_retry(Module& module, std::string_view build_log);

// Null, with a note in the log, if that fails too.
std::shared_ptr<const Binary> retry_large(const BuildSite& site);

}  // namespace zeshim::engine
