#pragma once

#include <cstdint>
#include <optional>

#include "base/fields.hpp"

#define ZESHIM_FIGURES                                                                         \
    registers, simd, spill_bytes, private_bytes, local_bytes, threads_per_eu, max_group_items, \
        instructions, spill_stores, spill_fills, loop_spill_accesses, spill_traffic,           \
        peak_live_registers

namespace zeshim {

// What one build of one kernel uses. An empty field is unknown, never guessed.
struct Figures {
    std::optional<std::uint32_t> registers;
    std::optional<std::uint32_t> simd;
    std::optional<std::uint32_t> spill_bytes;    // for one hardware thread
    std::optional<std::uint32_t> private_bytes;  // for one hardware thread
    std::optional<std::uint32_t> local_bytes;    // for one group, without local arguments
    std::optional<std::uint32_t> threads_per_eu;
    std::optional<std::uint32_t> max_group_items;

    // From the machine code, and so all known or none. An access is a spill store or a fill.
    std::optional<std::uint32_t> instructions;
    std::optional<std::uint32_t> spill_stores;
    std::optional<std::uint32_t> spill_fills;
    std::optional<std::uint32_t> loop_spill_accesses;
    // The bytes that accesses move for one work-item, times four for each loop around them.
    std::optional<std::uint32_t> spill_traffic;
    std::optional<std::uint32_t> peak_live_registers;  // only with pressure.enabled

    bool operator==(const Figures&) const = default;

    ZESHIM_FIELDS(ZESHIM_FIGURES)
};

}  // namespace zeshim
