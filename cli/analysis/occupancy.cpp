#include "cli/analysis/occupancy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace zeshim::cli {

std::string_view code_of(Limit limit) {
    return std::array{"none", "registers", "local_memory", "group_size"}.at(std::size_t(limit));
}

std::string_view name_of(Limit limit) {
    return std::array{"nothing", "registers", "local memory", "group size"}.at(std::size_t(limit));
}

std::string occupancy_text(const std::optional<Occupancy>& occupancy) {
    return occupancy ? fmt::format("{:.0f}%", occupancy->share * 100) : "?";
}

std::uint64_t local_bytes_of(const KernelRow& row, const Figures& build) {
    return std::uint64_t{build.local_bytes.value_or(0)} + row.launches.max_local_argument_bytes;
}

std::optional<Occupancy> occupancy_of(const KernelRow& row, const Figures& build,
                                      const log::Device* device) {
    if (device == nullptr || device->threads_per_eu == 0 || build.threads_per_eu.value_or(0) == 0) {
        return std::nullopt;
    }
    const std::uint64_t eus = std::max(device->eus_per_subslice, 1U);
    const std::uint64_t all_threads = eus * device->threads_per_eu;
    const std::uint64_t threads = std::min(eus * *build.threads_per_eu, all_threads);
    const auto filling = [&](std::uint64_t used, Limit limit) {
        return Occupancy{static_cast<double>(used) / static_cast<double>(all_threads), limit};
    };
    const Limit by_registers = threads < all_threads ? Limit::registers : Limit::none;

    // Larger groups than a build takes go to the original. Moved arrays are made for its largest.
    const bool has_moved_arrays = build.local_bytes > row.record.before.local_bytes;
    const std::uint32_t unseen = has_moved_arrays ? build.max_group_items.value_or(0) : 0;
    const std::uint64_t items =
        std::min(row.group_items().value_or(unseen), build.max_group_items.value_or(UINT32_MAX));
    const std::uint64_t simd = build.simd.value_or(0);
    if (items == 0 || simd == 0 || device->eus_per_subslice == 0) {
        return filling(threads, by_registers);
    }
    const std::uint64_t group_threads = std::min((items + simd - 1) / simd, threads);
    const std::uint64_t groups = threads / group_threads;
    if (const std::uint64_t local = local_bytes_of(row, build);
        local > 0 && device->max_local_bytes > 0) {
        const std::uint64_t fitting = std::max<std::uint64_t>(device->max_local_bytes / local, 1);
        if (fitting < groups) return filling(fitting * group_threads, Limit::local_memory);
    }
    const std::uint64_t used = groups * group_threads;
    const bool leaves_a_rest = used < threads && by_registers == Limit::none;
    return filling(used, leaves_a_rest ? Limit::group_size : by_registers);
}

}  // namespace zeshim::cli
