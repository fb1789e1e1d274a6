#pragma once

#include <set>
#include <string>

#include "formats/spirv/module.hpp"

// The symbols that a module imports and exports.
namespace zeshim::spirv {

struct Linkage {
    // The imports leave out the symbols that the compiler supplies.
    std::set<std::string> imported_functions;
    std::set<std::string> imported_variables;
    std::set<std::string> exported;
};

Linkage linkage_of(const Module& module);

}  // namespace zeshim::spirv
