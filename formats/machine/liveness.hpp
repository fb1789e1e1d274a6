#pragma once

#include <span>

#include "formats/machine/operands.hpp"

namespace zeshim::machine {

// Counts, for each instruction, the registers that it uses or that hold a value yet to be read.
std::vector<std::uint32_t> live_registers(std::span<const FlowNode> code,
                                          std::uint32_t register_bytes);

}  // namespace zeshim::machine
