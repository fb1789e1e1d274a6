#pragma once

#include <vector>

#include "formats/native/binary.hpp"

// The format before zebin: a header, then for each kernel its heaps and a list of tokens.
namespace zeshim::native {

bool is_patch_tokens(ByteView program);

// Throws FormatError.
std::vector<Kernel> read_patch_tokens(ByteView program);

}  // namespace zeshim::native
