#pragma once

#include "engine/module.hpp"

// Builds of a whole module that take the place of the application's own.
namespace zeshim::engine {

// Builds on the application's own GPU, since there is no original for a control to match.
JobResult build_whole(Module& module, Toolchain& toolchain, ModuleSource source);

// Retries a failed build with 256 registers, which need less scratch space. Returns an empty binary
// if that fails too, if the compiler's log blames something else, or if the rules forbid it.
Bytes retry_large(Module& module, Toolchain& toolchain, std::string_view build_log);

}  // namespace zeshim::engine
