#include "analysis/triton.hpp"

#include <fmt/core.h>

#include "policies/device.hpp"

namespace zeshim::triton {
namespace {

// Past this Triton raises an error for its large register mode.
constexpr std::uint32_t most_large_warps = 32;

std::optional<std::uint32_t> warps_of(const KernelRow& row) {
    const std::uint32_t simd = row.record.before.simd.value_or(0);
    if (simd == 0 || !row.group_items()) return std::nullopt;
    return *row.group_items() / simd;
}

}  // namespace

std::optional<std::string> register_change(const KernelRow& row) {
    const std::optional<std::uint32_t> warps = warps_of(row);
    if (warps > most_large_warps) return std::nullopt;
    // Releases up to 3.5 ignore the number, and later ones the word.
    return fmt::format(
        R"(launch it with `grf_mode="large"`{}, which Triton 3.6 and later spell `grf_mode="256"`)",
        warps ? "" : fmt::format(" and at most {} warps", most_large_warps));
}

std::string smaller_share(const KernelRow& row) {
    const std::optional<std::uint32_t> warps = warps_of(row);
    std::string start = "With twice the num_warps, or with";
    if (warps) {
        const bool can_double = 2 * *row.group_items() <= row.record.before.max_group_items;
        start = can_double ? fmt::format("With num_warps={}, or with", 2 * *warps)
                           : fmt::format("Its {} warps cannot be doubled. With", *warps);
    }
    return start + " half the block, each work-item holds half as much.";
}

}  // namespace zeshim::triton
