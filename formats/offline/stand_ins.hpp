#pragma once

#include "formats/spirv/linkage.hpp"

namespace zeshim::offline {

// Returns a module that exports empty functions and variables under the imported names. Linked to
// it, the importer's kernels can be created and measured, though not run.
Bytes stand_ins_for(const spirv::Linkage& importer);

}  // namespace zeshim::offline
