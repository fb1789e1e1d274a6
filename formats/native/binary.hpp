#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "formats/figures.hpp"
#include "formats/module_source.hpp"
#include "formats/signature.hpp"

// Reads Intel GPU native binaries: zebin, patch tokens, and ocloc's archives of either for several
// devices. In an archive, a kernel's figure or signature is known only if the members agree on it.
// Failures throw FormatError.
namespace zeshim::native {

// The compiler lists its symbol table among the kernels, under this name.
inline constexpr std::string_view symbol_table_name = "Intel_Symbol_Table_Void_Program";

// How a kernel's code reaches memory. A binary's recorded options do not tell this.
struct Addressing {
    bool is_bindless = false;
    bool has_4gb_buffers = false;
    bool has_constant_base = false;  // the code reads constants by offset, and not by symbol
};

struct Kernel {
    std::string name;
    Figures figures;  // as far as the binary records them
    std::optional<Signature> signature;
    bool spill_rounded = false;  // older compilers record only the scratch space, a power of two
    // For one hardware thread: the private memory that each handle gets, outside scratch space.
    std::uint64_t handle_private_bytes = 0;
    Addressing addressing;
    Hash description;             // a hash of all that the binary tells the driver about the kernel
    std::string format;           // with its version, the binary's only hint of its compiler
    bool has_call_stack = false;  // if so, the reported spill is the room for the stack
};

// One device's binary. Kernels that were built together share one Binary.
struct Binary {
    explicit Binary(Bytes content) : code(std::move(content)), hash(Hash().add(code)) {}

    Bytes code;
    Hash hash;
};

// Whether the bytes start like a native binary. SPIR-V does not.
bool is_native(ByteView binary);

// Returns the real kernels, without the symbol table's pseudo-kernel.
std::vector<Kernel> read_kernels(ByteView binary);

// Returns those kernels by name, or none for an unreadable binary, such as another vendor's.
std::map<std::string, Kernel> kernels_by_name(ByteView binary);

// What a binary was built from. `spirv` points into the binary.
struct Origin {
    ByteView spirv;
    std::string options;
    std::optional<std::vector<SpecConstant>> constants;  // empty if the binary does not record them
    bool code_resized = false;  // the code was resized after it was compiled
};

// Returns nothing if the binary carries no SPIR-V. The call is cheap, since it reads only section
// headers and symbols.
std::optional<Origin> read_origin(ByteView binary);

// Returns one device's binary with its SPIR-V section emptied.
Bytes without_spirv(ByteView binary);

}  // namespace zeshim::native
