#pragma once

#include "base/bytes.hpp"

// Reads DWARF's location expressions. libdw refuses an expression that holds Intel's operations,
// and all of these do.
namespace zeshim::offline {

// Whether the expression takes an address in the scratch space that holds spills.
bool reaches_scratch(ByteView expression);
// Whether any entry of a location list reaches that scratch space. `section` is the part of
// .debug_loc that starts with the list.
bool list_reaches_scratch(ByteView section);

}  // namespace zeshim::offline
