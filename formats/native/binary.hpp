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

// Intel GPU native binaries: zebin, patch tokens, and ocloc's archives of either for several
// devices. Of an archive they tell only what holds for every member. All throw FormatError.
namespace zeshim::native {

// The compiler lists its symbol table among the kernels, under this name.
inline constexpr std::string_view symbol_table_name = "Intel_Symbol_Table_Void_Program";

// How a kernel's code reaches memory. A binary's recorded options do not tell this.
struct Addressing {
    bool is_bindless = false;
    bool has_4gb_buffers = false;
    bool has_constant_base = false;  // it reads constants by their offset, and not by symbol
};

struct Kernel {
    std::string name;
    Figures figures;  // as far as the binary records them
    std::optional<Signature> signature;
    bool spill_rounded = false;  // older compilers record only the scratch space, a power of two
    // For one hardware thread: the private memory that each handle gets, outside scratch space.
    std::uint64_t handle_private_bytes = 0;
    Addressing addressing;
    Hash description;    // of all that the binary tells the driver about the kernel
    std::string format;  // with its version, which is all that a binary says of its compiler
    bool has_call_stack = false;  // then its spill is the room for that
};

// One device's binary. Kernels that were built together share one.
struct Binary {
    explicit Binary(Bytes content) : code(std::move(content)), hash(Hash().add(code)) {}

    Bytes code;
    Hash hash;
};

// Whether it starts like one. SPIR-V does not.
bool is_native(ByteView binary);

// The real kernels, without the symbol table's pseudo-kernel.
std::vector<Kernel> read_kernels(ByteView binary);

// The same, or none for a binary that cannot be read, such as another vendor's.
std::map<std::string, Kernel> kernels_by_name(ByteView binary);

// What a binary was built from. The view points into the binary.
struct Origin {
    ByteView spirv;
    std::string options;
    std::optional<std::vector<SpecConstant>> constants;  // empty if the binary does not record them
    bool code_resized = false;                           // since it was compiled
};

// Empty if the binary carries no SPIR-V. Reads only section headers and symbols, so it is cheap.
std::optional<Origin> read_origin(ByteView binary);

// One device's binary with its SPIR-V section emptied.
Bytes without_spirv(ByteView binary);

}  // namespace zeshim::native
