#pragma once

#include "engine/module.hpp"

// Builds of a whole module that take the place of the application's own.
namespace zeshim::engine {

// No original is there for a control to match, so the worker uses the application's own GPU.
JobResult build_whole(Module& module, Toolchain& toolchain, ModuleSource source);

// A build can fail for too much scratch space, and succeed with 256 registers. Returns that
// binary, or none if the compiler's log blames something else or the rules do not allow it.
Bytes retry_large(Module& module, Toolchain& toolchain, std::string_view build_log);

}  // namespace zeshim::engine
