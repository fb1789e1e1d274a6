#pragma once

#include "base/bytes.hpp"

// DWARF's location expressions. libdw refuses those that hold Intel's operations, as all here do.
namespace zeshim::offline {

// Whether it takes an address in the scratch space that holds spills.
bool reaches_scratch(ByteView expression);
// The same for any entry of the list at the start of `section`, which is part of .debug_loc.
bool list_reaches_scratch(ByteView section);

}  // namespace zeshim::offline
