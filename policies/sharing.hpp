#pragma once

#include <set>

#include "formats/spirv/variables.hpp"
#include "policies/reason.hpp"

namespace zeshim {

// What becomes of a module's state in a sibling. A variable that is in neither set was compiled
// away, so a sibling's own copy is as good.
struct Sharing {
    std::set<std::string> borrowed;  // a sibling imports them, and gets the original's addresses
    std::set<std::string> unshared;  // a kernel that reaches one can have no sibling
    // One symbol in each allocation of the original's that a sibling reaches: that of its writable
    // variables, and that of its constants, among which a borrowed variable may point.
    std::vector<std::string> allocations;
};

// `own_binary` is what the application's build gave.
Sharing plan_sharing(const std::vector<spirv::Variable>& state, ByteView own_binary);

// Names a variable of the kernel's that a sibling would have its own copy of. The host has the
// addresses of the `exposed` ones, through which it can write even to a constant.
std::optional<Reason> why_no_sibling(const Sharing& sharing,
                                     const std::vector<spirv::Variable>& reached,
                                     const std::set<std::string>& exposed);

}  // namespace zeshim
