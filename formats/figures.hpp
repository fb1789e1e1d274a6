#pragma once

#include <cstdint>
#include <optional>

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

    static void fields(auto& self, auto&& field) {
        field("registers", self.registers);
        field("simd", self.simd);
        field("spill_bytes", self.spill_bytes);
        field("private_bytes", self.private_bytes);
        field("local_bytes", self.local_bytes);
        field("threads_per_eu", self.threads_per_eu);
        field("max_group_items", self.max_group_items);
        field("instructions", self.instructions);
        field("spill_stores", self.spill_stores);
        field("spill_fills", self.spill_fills);
        field("loop_spill_accesses", self.loop_spill_accesses);
        field("spill_traffic", self.spill_traffic);
        field("peak_live_registers", self.peak_live_registers);
    }
};

}  // namespace zeshim
