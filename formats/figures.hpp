#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/fields.hpp"

#define ZESHIM_FIGURES                                                                         \
    registers, simd, spill_bytes, private_bytes, local_bytes, threads_per_eu, max_group_items, \
        instructions, spill_stores, spill_fills, loop_spill_accesses, spill_traffic,           \
        peak_live_registers, private_stores, private_loads, loop_private_accesses,             \
        private_traffic, stack_bytes, stack_accesses

namespace zeshim {

// What one build of one kernel uses. An empty field is unknown, never guessed.
struct Figures {
    std::optional<std::uint32_t> registers;
    std::optional<std::uint32_t> simd;
    std::optional<std::uint32_t> spill_bytes;    // for one hardware thread, with any call stack
    std::optional<std::uint32_t> private_bytes;  // for one hardware thread
    std::optional<std::uint32_t> local_bytes;    // for one group, without local arguments
    std::optional<std::uint32_t> threads_per_eu;
    std::optional<std::uint32_t> max_group_items;

    // These figures come from the machine code, so either all are known or none. Registers that are
    // saved across calls do not count as spills.
    std::optional<std::uint32_t> instructions;
    std::optional<std::uint32_t> spill_stores;
    std::optional<std::uint32_t> spill_fills;
    std::optional<std::uint32_t> loop_spill_accesses;
    // The bytes that spill accesses move for one work-item, times four for each loop around them.
    std::optional<std::uint32_t> spill_traffic;
    std::optional<std::uint32_t> peak_live_registers;  // only with pressure.enabled
    // These four figures count the accesses of private memory in the same way. Logs up to release
    // 1.1 lack them.
    std::optional<std::uint32_t> private_stores;
    std::optional<std::uint32_t> private_loads;
    std::optional<std::uint32_t> loop_private_accesses;
    std::optional<std::uint32_t> private_traffic;
    // These two figures are set only with a call stack: the stack's share of `spill_bytes`, and the
    // number of saves and restores.
    std::optional<std::uint32_t> stack_bytes;
    std::optional<std::uint32_t> stack_accesses;

    // Returns the bytes of the spill without the call stack.
    std::optional<std::uint32_t> spill() const {
        if (!spill_bytes || !stack_bytes) return spill_bytes;
        return *spill_bytes - std::min(*spill_bytes, *stack_bytes);
    }

    // Returns the given figure of the spill's accesses. It is 0 for a build that does not spill,
    // even if the machine code was not read.
    std::optional<std::uint32_t> of_spill(std::optional<std::uint32_t> Figures::*figure) const {
        return spill() == 0U ? 0 : this->*figure;
    }

    // These two functions cover the spill and private memory together.
    std::optional<std::uint32_t> loop_accesses() const {
        return sum(of_spill(&Figures::loop_spill_accesses), loop_private_accesses);
    }
    std::optional<std::uint32_t> traffic() const {
        return sum(of_spill(&Figures::spill_traffic), private_traffic);
    }

    // Whether the build has private memory whose accesses were not counted.
    bool has_unread_private_memory() const { return private_bytes > 0U && !private_traffic; }

    bool operator==(const Figures&) const = default;

    ZESHIM_FIELDS(ZESHIM_FIGURES)

private:
    static std::optional<std::uint32_t> sum(std::optional<std::uint32_t> of_spill,
                                            std::optional<std::uint32_t> of_private) {
        if (!of_spill) return std::nullopt;
        return *of_spill + std::min(of_private.value_or(0), UINT32_MAX - *of_spill);
    }
};

}  // namespace zeshim
