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

    bool operator==(const Figures&) const = default;

    static void fields(auto& self, auto&& field) {
        field("registers", self.registers);
        field("simd", self.simd);
        field("spill_bytes", self.spill_bytes);
        field("private_bytes", self.private_bytes);
        field("local_bytes", self.local_bytes);
        field("threads_per_eu", self.threads_per_eu);
        field("max_group_items", self.max_group_items);
    }
};

}  // namespace zeshim
