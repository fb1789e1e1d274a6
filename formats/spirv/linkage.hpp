#pragma once

#include <set>
#include <string>

#include "formats/spirv/module.hpp"

// What a module takes from others and gives them.
namespace zeshim::spirv {

struct Linkage {
    // Without those that the compiler supplies.
    std::set<std::string> imported_functions;
    std::set<std::string> imported_variables;
    std::set<std::string> exported;
};

Linkage linkage_of(const Module& module);

}  // namespace zeshim::spirv
