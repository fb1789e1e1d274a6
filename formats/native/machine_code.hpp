#pragma once

#include <optional>
#include <string_view>

#include "base/bytes.hpp"
#include "base/fields.hpp"

namespace zeshim::native {

// One kernel's instructions, with those of the functions that it calls and the padding after them.
struct MachineCode {
    std::uint32_t core_family = 0;  // the compiler's number for the instruction set
    Bytes bytes;

    ZESHIM_FIELDS(core_family, bytes)
};

// Returns the IP versions of the devices that a zebin, or an archive of zebins, was built for.
// Throws FormatError.
std::vector<std::uint32_t> ip_versions(ByteView binary);

// Reads a kernel's code from a zebin or from patch tokens. Returns nothing if the binary is
// neither, is damaged, or lacks the kernel.
std::optional<MachineCode> machine_code(ByteView binary, std::string_view kernel);

}  // namespace zeshim::native
