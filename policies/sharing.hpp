#pragma once

#include <set>

#include "formats/spirv/variables.hpp"
#include "policies/reason.hpp"

namespace zeshim {

// How a sibling treats its module's variables. A variable in neither set was compiled away, so the
// sibling's own copy is as good.
struct Sharing {
    std::set<std::string> borrowed;  // a sibling imports these, at the original's addresses
    std::set<std::string> unshared;  // a kernel that reaches one can have no sibling
    // One symbol from each of the original's allocations that a sibling reaches. One allocation
    // holds the writable variables; the other holds the constants, into which a borrowed variable
    // may point.
    std::vector<std::string> allocations;
};

// `own_binary` is the binary that the application built.
Sharing plan_sharing(const std::vector<spirv::Variable>& state, ByteView own_binary);

// Names a variable that the kernel reaches and that a sibling would wrongly copy. The host has the
// addresses of the `exposed` variables, and so can write even to those that are constants.
std::optional<Reason> why_no_sibling(const Sharing& sharing,
                                     const std::vector<spirv::Variable>& reached,
                                     const std::set<std::string>& exposed);

}  // namespace zeshim
