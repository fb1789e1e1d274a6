#include "analysis/pressure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace zeshim {

std::optional<std::string_view> pressure_band(const Figures& build) {
    if (!build.peak_live_registers || !build.registers) return std::nullopt;
    if (build.spill_traffic > 0U) return "spills";
    const std::uint64_t quarters =
        std::uint64_t{4} * *build.peak_live_registers / std::max(*build.registers, 1U);
    if (quarters < 2) return "low";
    return quarters < 3 ? "medium" : "high";
}

std::string pressure_text(const Figures& build) {
    const auto band = pressure_band(build);
    return band ? fmt::format("{} ({})", *build.peak_live_registers, *band) : "?";
}

// The compiler takes a device's narrowest width only where it must.
std::optional<std::uint32_t> width_lost(const KernelRow& row, const log::Device* device) {
    const Figures& own = row.record.before;
    if (device == nullptr || device->simd_widths.empty() || row.record.simd_required != false ||
        !own.peak_live_registers || !own.registers || own.simd != device->simd_widths.front() ||
        own.simd == device->simd_widths.back()) {
        return std::nullopt;
    }
    const bool would_fit = std::uint64_t{2} * *own.peak_live_registers <= *own.registers;
    return would_fit ? std::nullopt : std::optional(2 * *own.simd);
}

std::optional<double> active_lanes(const KernelRow& row) {
    const std::vector<log::GroupCount>& groups = row.launches.groups;
    const std::uint64_t items = groups.empty()
                                    ? row.record.required_group_items.value_or(0)
                                    : std::uint64_t{groups[0].x} * groups[0].y * groups[0].z;
    const std::uint64_t simd = row.launched().simd.value_or(0);
    if (items == 0 || simd == 0 || items > UINT32_MAX) return std::nullopt;
    return static_cast<double>(items) / static_cast<double>(round_up(items, simd));
}

std::optional<Weight> weight_of_spill(const Figures& build) {
    // The largest spill whose cure gained under 2% in published measurements.
    constexpr std::uint32_t small_bytes = 832;
    constexpr std::uint64_t small_percent = 5;
    if (build.spill().value_or(0) == 0 || build.instructions.value_or(0) == 0) return std::nullopt;
    const std::uint64_t accesses =
        std::uint64_t{build.spill_stores.value_or(0)} + build.spill_fills.value_or(0);
    if (accesses == 0) {
        return Weight{"unlikely",
                      "no instruction stores or fills a register, so its bytes are private arrays "
                      "or a stack"};
    }
    if (build.loop_spill_accesses > 0U) {
        const std::string count =
            fmt::format("{} of its {} stores and fills run in loops",
                        figure_text(build.loop_spill_accesses), with_commas(accesses));
        return build.spill() > small_bytes ? Weight{"likely", count}
                                           : Weight{"possibly", count + ", but it is small"};
    }
    const std::uint64_t percent = (accesses * 100 + *build.instructions - 1) / *build.instructions;
    return Weight{percent <= small_percent ? "unlikely" : "possibly",
                  fmt::format("no store or fill is in a loop, and they are {}% of its instructions",
                              percent)};
}

}  // namespace zeshim
