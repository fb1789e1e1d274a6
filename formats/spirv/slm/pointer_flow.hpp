#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/spirv/index.hpp"

namespace zeshim::spirv::slm {

// A Function-storage variable that is or holds an array.
struct Array {
    Id variable = 0;
    Word bytes = 0;
    Word alignment = 1;
    std::size_t family = 0;
};

// Arrays whose pointers meet in a phi, a select, a comparison or a function's parameter. One
// pointer has one storage class, so they move together or not at all.
struct Family {
    std::vector<std::size_t> arrays;
    std::string obstacle;  // why the family cannot move; empty if it can
};

struct PointerFlow {
    std::vector<Array> arrays;
    std::vector<Family> families;
    // The family of every value that derives from an array, and of every function that returns such
    // a value.
    std::map<Id, std::size_t> family_of;
};

// Follows each array's address to all of its uses. A family without an obstacle is closed: its
// pointers reach only instructions that the rewriter knows, and no other pointer mixes with them.
PointerFlow trace_pointers(const Index& index);

}  // namespace zeshim::spirv::slm
