// SPIR-V's debug information, in its OpenCL and its non-semantic form.
#pragma once

#include "formats/spirv/index.hpp"

namespace zeshim::spirv {

enum DebugInstruction : std::uint8_t {
    debug_none = 0,
    debug_unit = 1,
    debug_function_type = 8,
    debug_function = 20,
    debug_block = 21,
    debug_block_discriminator = 22,
    debug_scope = 23,
    debug_inlined_at = 25,
    debug_local_variable = 26,
    debug_declare = 28,
    debug_source = 35,
};

bool is_debug(const Index& index, const Instruction& instruction, DebugInstruction kind);

// Returns the text of an OpString, or nothing.
std::string_view string_of(const Index& index, Id id);

}  // namespace zeshim::spirv
