#pragma once

#include <set>
#include <string>

#include "formats/spirv/module.hpp"

// What a module takes from others and gives them.
namespace zeshim::offline {

struct Linkage {
    // Without those that the compiler supplies.
    std::set<std::string> imported_functions;
    std::set<std::string> imported_variables;
    std::set<std::string> exported;
};

Linkage linkage_of(const spirv::Module& module);

// A module that exports empty functions and variables under the imported names. Linked to it, the
// importer's kernels can be created and measured, though not run.
Bytes stand_ins_for(const Linkage& importer);

}  // namespace zeshim::offline
