#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// What one instruction does to the general registers, read from its text.
namespace zeshim::machine {

inline constexpr std::uint32_t max_register_file_bytes = 512 * 64;

// A range of bytes in the register file.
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

// The parts of a send instruction.
struct Message {
    std::uint32_t address = 0;      // the register byte of its first address or header
    std::int32_t displacement = 0;  // what the instruction adds to that address
    Span data;
    Span response;
};

struct Operands {
    Flow flow = Flow::onward;
    std::vector<Span> reads;
    std::vector<Span> writes;
    bool writes_some_lanes = false;        // the other lanes may keep their old values
    std::optional<Span> indirect_read;     // starts relative to the address register
    std::optional<std::uint32_t> address;  // the constant that goes into the address register
    std::optional<Message> message;
    std::optional<std::int32_t> constant;  // the constant source of a one-lane move or add
    std::uint32_t accumulators_read = 0;   // one bit for each accumulator
    std::uint32_t accumulators_written = 0;
    bool is_move = false;
    bool reads_thread_number = false;
};

struct FlowNode {
    Operands operands;
    std::vector<std::size_t> targets;  // positions in the kernel
};

// Leaves out the operands that it cannot parse. No span reaches past `max_register_file_bytes`.
Operands read_operands(std::string_view text, std::uint32_t register_bytes);

}  // namespace zeshim::machine
