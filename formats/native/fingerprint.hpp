#pragma once

#include <optional>
#include <string_view>

#include "base/bytes.hpp"
#include "base/hash.hpp"

// Hashes by which two binaries can be shown to hold the same kernel.
namespace zeshim::native {

// Covers the kernel's instructions, and the functions and constants that they reach by symbol. It
// leaves out what depends on the rest of the module, and debug information. The result is empty if
// the binary is damaged, is in another vendor's format, or lacks the kernel.
std::optional<Hash> code_fingerprint(ByteView binary, std::string_view kernel);

// Covers all of the binary's constants. Throws FormatError.
Hash constants_fingerprint(ByteView binary);

}  // namespace zeshim::native
