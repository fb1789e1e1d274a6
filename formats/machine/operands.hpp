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

// A send's parts.
struct Message {
    std::uint32_t address = 0;      // where its first address or its header lies
    std::int32_t displacement = 0;  // which the instruction adds to that address
    Span data;
    Span response;
};

struct Operands {
    Flow flow = Flow::onward;
    std::vector<Span> reads;
    std::vector<Span> writes;
    bool writes_some_lanes = false;        // so that what was there may stay
    std::optional<Span> indirect_read;     // its place counts from the address register
    std::optional<std::uint32_t> address;  // the constant that goes into the address register
    std::optional<Message> message;
    std::optional<std::int32_t> constant;  // that a move or a sum of one lane has as its source
    std::uint32_t accumulators_read = 0;   // one bit for each
    std::uint32_t accumulators_written = 0;
    bool is_move = false;
    bool reads_thread_number = false;
};

struct FlowNode {
    Operands operands;
    std::vector<std::size_t> targets;  // positions in the kernel
};

// No span reaches past `max_register_file_bytes`. What it cannot read, it leaves out.
Operands read_operands(std::string_view text, std::uint32_t register_bytes);

}  // namespace zeshim::machine
