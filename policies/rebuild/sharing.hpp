#pragma once

#include <set>

#include "formats/spirv/variables.hpp"

namespace zeshim {

// What becomes of a module's state in a sibling. A variable that is in neither set was compiled
// away, so a sibling's own copy is as good.
struct Sharing {
    std::set<std::string> borrowed;  // a sibling imports them, and gets the original's addresses
    std::set<std::string> unshared;  // a kernel that reaches one can have no sibling
    // One of the original's constants. A borrowed variable may point among them.
    std::optional<std::string> constant;
};

// `own_binary` is what the application's build gave.
Sharing plan_sharing(const std::vector<spirv::Variable>& state, ByteView own_binary);

}  // namespace zeshim
