#pragma once

#include <vector>

#include "formats/native/binary.hpp"
#include "formats/native/machine_code.hpp"

// Patch tokens are the format before zebin: a header, then each kernel's heaps and list of tokens.
namespace zeshim::native {

// The type of the ELF section that holds patch tokens.
inline constexpr std::uint32_t patch_tokens_section = 0xff000005;

bool is_patch_tokens(ByteView program);

// The functions below throw FormatError.
std::vector<Kernel> read_patch_tokens(ByteView program);
// Returns the tokens that belong to no kernel, which hold the constants.
ByteView program_tokens(ByteView program);

std::optional<MachineCode> patch_token_code(ByteView program, std::string_view kernel);

}  // namespace zeshim::native
