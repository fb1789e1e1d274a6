#include "cli/analysis/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "cli/analysis/occupancy.hpp"
#include "cli/terminal.hpp"

namespace zeshim::cli {
namespace {

// The best of the builds tried whose name holds `part`.
const log::Candidate* tried(const KernelRow& row, std::string_view part) {
    const log::Candidate* best = nullptr;
    for (const log::Candidate& candidate : row.candidates) {
        if (candidate.build.find(part) == std::string::npos) continue;
        if (best == nullptr || candidate.figures.spill_bytes.value_or(UINT32_MAX) <
                                   best->figures.spill_bytes.value_or(UINT32_MAX)) {
            best = &candidate;
        }
    }
    return best;
}

std::string result_of(const KernelRow& row, const log::Candidate& candidate) {
    const bool spill_says_it = candidate.outcome == "chosen" || candidate.outcome == "beaten" ||
                               candidate.outcome == "no_gain" || candidate.detail.empty();
    if (!spill_says_it) return fmt::format("{} was tried: {}.", candidate.build, candidate.detail);
    return fmt::format("{} was tried and spills {} bytes.", candidate.build,
                       spill_text(candidate.figures, row.record.spill_rounded));
}

// The other reasons for skipping a kernel lie in its module, and stop every policy.
bool policies_can_act(const KernelRow& row) {
    constexpr std::array<std::string_view, 8> elsewhere{
        "disabled",           "pinned",    "no_larger_size", "size_unsupported", "forbidden",
        "group_size_unknown", "no_worker", "unfinished"};
    return row.record.decision != "skipped" || std::ranges::count(elsewhere, row.record.reason) > 0;
}

bool groups_are_too_large(const KernelRow& row) {
    return row.record.after.max_group_items && row.group_items() > row.record.after.max_group_items;
}

std::string on_fallback(const KernelRow& row) {
    const log::Kernel& record = row.record;
    const std::string start =
        fmt::format("{} of {} ran the original, not {}",
                    with_commas(row.launches.launches - row.rebuilt_launches()),
                    counted(row.launches.launches, "launch"), record.build);
    if (groups_are_too_large(row)) {
        return fmt::format("{}: with groups of up to {} they would spill {} bytes.", start,
                           figure_text(record.after.max_group_items),
                           spill_text(record.after, record.spill_rounded));
    }
    if (row.launches.fallback_launches == 0) return start + ": it was not ready for them.";
    return start + ": their group count or local arguments did not fit it, or a note says why.";
}

// By name, which outlives a change of the source, unless that is long or would need escaping.
std::string match_for(const log::Kernel& record) {
    constexpr std::size_t longest = 60;
    const bool is_plain = std::ranges::all_of(record.name, [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_';
    });
    return is_plain && record.name.size() <= longest
               ? fmt::format("match.kernel = \"{}\"", record.name)
               : fmt::format("match.module = \"{}\"", record.module_hash);
}

std::string on_queries(const KernelRow& row) {
    const log::Launches& launches = row.launches;
    const bool would_help =
        groups_are_too_large(row) ? launches.asked_group_limit : launches.asked_group_count;
    if (launches.fallback_launches == 0 || !row.runs_rebuilt() || !would_help) return {};
    return fmt::format(
        "The program asked for the kernel's limit. To have it told the rebuild's, add a [[rule]] "
        "with {} and rebuild.queries = \"rebuilt\".",
        match_for(row.record));
}

// DPC++ 2025 sizes these groups by the device's limit, and never asks the kernel.
std::string on_reduction(const KernelRow& row) {
    const std::string& name = row.record.name;
    const bool is_reduction =
        name.find("4sycl3_V16detail") != name.npos && name.find("9reduction") != name.npos;
    if (!is_reduction || !row.runs_rebuilt() || !groups_are_too_large(row)) return {};
    return fmt::format(
        "For a SYCL reduction over a range, set SYCL_REDUCTION_PREFERRED_WORKGROUP_SIZE=gpu:{}.",
        *row.record.after.max_group_items);
}

std::string on_decision(const KernelRow& row) {
    const log::Kernel& record = row.record;
    const std::string after = spill_text(record.after, record.spill_rounded);
    if (row.is_rebuilt() && !record.applied) {
        return fmt::format("With mode = \"enforce\" it would run as {} and spill {} bytes.",
                           record.build, after);
    }
    if (row.is_rebuilt() && row.launched_build() == "original") return on_fallback(row);
    if (record.reason == "group_size_unknown" && row.group_items()) {
        return fmt::format("Not rebuilt: {}. The groups seen allow max_group_size = {}.",
                           record.detail, *row.group_items());
    }
    if (row.is_rebuilt() || record.detail.empty()) return {};
    return fmt::format("Not rebuilt: {}.", record.detail);
}

std::string on_occupancy(const KernelRow& row, const log::Device& device) {
    const auto occupancy = occupancy_of(row, &device);
    if (!occupancy) return {};
    const Figures& figures = row.launched();
    const std::string start = "Occupancy is " + occupancy_text(occupancy);
    switch (occupancy->limit) {
        case Limit::registers:
            return fmt::format(
                "{}, limited by registers: {} leave room for {} of an EU's {} threads.", start,
                figure_text(figures.registers), *figures.threads_per_eu, device.threads_per_eu);
        case Limit::local_memory:
            return fmt::format("{}, limited by local memory: each group takes {} of {} bytes.",
                               start, with_commas(local_bytes_of(row, figures)),
                               with_commas(device.max_local_bytes));
        case Limit::group_size:
            return fmt::format(
                "{}, limited by group size: groups of {} do not fill a subslice evenly.", start,
                figure_text(row.group_items()));
        case Limit::none:
            break;
    }
    return start + ": nothing limits it.";
}

std::string on_simd(const KernelRow& row, const log::Device& device) {
    const std::uint32_t simd = row.launched().simd.value_or(0);
    if (simd == 0 || device.simd_widths.empty()) return {};
    std::uint32_t narrower = 0;
    for (const std::uint32_t width : device.simd_widths) {
        if (width < simd) narrower = std::max(narrower, width);
    }
    if (narrower == 0) return fmt::format("SIMD{} is already this device's narrowest width.", simd);
    if (const log::Candidate* candidate = tried(row, fmt::format("simd{}", narrower))) {
        return result_of(row, *candidate);
    }
    const std::string gain = fmt::format("SIMD{} would give each work-item {} times the registers",
                                         narrower, simd / narrower);
    if (row.record.simd_fixed == true) {
        return gain + ", but the kernel requires or observes its sub-group size.";
    }
    if (!policies_can_act(row) || row.record.reason == "pinned") {
        return gain + ": require that sub-group size in the source.";
    }
    return gain + ": try large_grf.narrow_simd = true.";
}

std::string on_moving(const KernelRow& row, const log::Device& device, std::uint32_t group_bytes) {
    Figures moved = row.launched();
    moved.local_bytes = moved.local_bytes.value_or(0) + group_bytes;
    constexpr double low_share = 0.25;
    const auto occupancy = occupancy_of(row, moved, &device);
    const bool is_low = occupancy && occupancy->share < low_share;
    const std::string effect =
        fmt::format(", {} {} occupancy at best, since arrays move whole.",
                    is_low ? "but at only" : "at", occupancy_text(occupancy));
    if (!policies_can_act(row)) return effect + " Only the source can move it.";
    return fmt::format(
        "{} If it is in arrays, try private_to_slm.enabled = true with max_group_size = {}{}.",
        effect, *row.group_items(), is_low ? " and a private_to_slm.budget_bytes" : "");
}

std::string on_local_memory(const KernelRow& row, const log::Device& device) {
    const Figures& figures = row.launched();
    if (row.launched_build().ends_with("slm")) {
        return fmt::format(
            "Its arrays are already in local memory; the original's occupancy is {}.",
            occupancy_text(occupancy_of(row, row.record.before, &device)));
    }
    if (const log::Candidate* candidate = tried(row, "slm")) return result_of(row, *candidate);
    const std::uint64_t simd = figures.simd.value_or(0);
    if (simd == 0 || device.max_local_bytes == 0) return {};

    const std::uint64_t for_thread =
        std::uint64_t{*figures.spill_bytes} + figures.private_bytes.value_or(0);
    const std::uint64_t for_item = (for_thread + simd - 1) / simd;
    const std::uint64_t free_bytes =
        device.max_local_bytes -
        std::min<std::uint64_t>(local_bytes_of(row, figures), device.max_local_bytes);
    const std::string start =
        fmt::format("Its spilled and private data ({}{} bytes a work-item)",
                    row.record.spill_rounded ? "at most " : "", with_commas(for_item));
    const std::string room =
        fmt::format("the {} free bytes of local memory", with_commas(free_bytes));
    const std::uint64_t fitting = free_bytes / for_item;
    const std::optional<std::uint32_t> items = row.group_items();
    if (fitting == 0) return fmt::format("{} would not fit in {}.", start, room);
    if (!items) {
        return fmt::format("{} would fit in {} with groups of up to {}; no group size was seen.",
                           start, room, with_commas(fitting));
    }
    if (*items > fitting) {
        return fmt::format("{} would not fit in {} with groups of {}, only with up to {}.", start,
                           room, with_commas(*items), with_commas(fitting));
    }
    return fmt::format("{} would fit in {} with groups of {}{}", start, room, with_commas(*items),
                       on_moving(row, device, static_cast<std::uint32_t>(for_item * *items)));
}

}  // namespace

std::vector<std::string> advice_for(const KernelRow& row, const log::Device* device) {
    if (!row.still_spills()) return {};
    std::vector<std::string> advice{on_decision(row), on_queries(row), on_reduction(row)};
    const bool needs_no_other_cure =
        row.record.decision == "healthy" ||
        (row.is_rebuilt() && !row.record.applied && row.record.after.spill_bytes == 0U);
    if (device != nullptr && !needs_no_other_cure) {
        advice.push_back(on_occupancy(row, *device));
        advice.push_back(on_simd(row, *device));
        advice.push_back(on_local_memory(row, *device));
    }
    std::erase(advice, "");
    return advice;
}

}  // namespace zeshim::cli
