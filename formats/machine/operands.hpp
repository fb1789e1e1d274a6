#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// What one instruction does to the general registers, read from its text.
namespace zeshim::machine {

inline constexpr std::uint32_t max_register_file_bytes = 512 * 64;

// Bytes of the register file.
struct Span {
    std::uint32_t first = 0;
    std::uint32_t size = 0;
};

enum class Flow : std::uint8_t {
    onward,
    branch,  // to its targets, or onward
    jump,    // only to its targets
    call,
    end,  // of the thread, or of a function
};

struct Operands {
    Flow flow = Flow::onward;
    std::vector<Span> reads;
    std::vector<Span> writes;
    bool writes_some_lanes = false;        // so that what was there may stay
    std::optional<Span> indirect_read;     // its place counts from the address register
    std::optional<std::uint32_t> address;  // the constant that goes into the address register
};

// No span reaches past `max_register_file_bytes`. What it cannot read, it leaves out.
Operands read_operands(std::string_view text, std::uint32_t register_bytes);

}  // namespace zeshim::machine
